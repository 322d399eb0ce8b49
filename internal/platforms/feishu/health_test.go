package feishu

import (
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
	"gatewayd/internal/platforms/feishu/api"
)

func readyHealth() *health {
	h := newHealth(zap.NewNop(), platforms.NewMetrics(prometheus.NewRegistry()).Bot("main"))
	h.markConnected()
	h.markIDKnown()
	return h
}

func TestIdleBotForgetsASendingProblem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := readyHealth()
		for range platforms.FailedSendsToReport {
			if problems := h.problems(); len(problems) > 0 {
				t.Errorf("too soon: %q", problems)
			}
			h.recordSendFailure(api.Classification{Reason: chat.Unavailable}, errors.New("down"))
		}
		reported := len(h.problems())
		time.Sleep(platforms.SendProblemTTL)
		if reported != 1 || len(h.problems()) != 0 {
			t.Errorf("%d problems, then %q", reported, h.problems())
		}
	})
}

func TestSpentQuotaIsRememberedLonger(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := readyHealth()
		spent := &api.Error{Status: http.StatusTooManyRequests, Code: 99991403}
		h.recordSendFailure(api.Classify(api.OpSend, spent), spent)
		time.Sleep(platforms.LastingProblemTTL - time.Second)
		if len(h.problems()) != 1 {
			t.Error("the bot looks healthy, though nothing has been sent since")
		}
	})
}
