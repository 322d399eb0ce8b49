package outbound

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"
)

func TestBackoffDoublesUpToItsMax(t *testing.T) {
	backoff := Backoff{First: time.Second, Max: 10 * time.Second}
	steps := map[int]time.Duration{
		1:    time.Second,
		2:    2 * time.Second,
		4:    8 * time.Second,
		5:    10 * time.Second,
		1000: 10 * time.Second,
	}
	for failures, step := range steps {
		for range 100 {
			if pause := backoff.After(failures); pause < step/2 || pause > step {
				t.Fatalf("after %d failures the pause is %v, want %v to %v", failures, pause, step/2, step)
			}
		}
	}
}

func TestSleepEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		began := time.Now()
		if !Sleep(ctx, time.Second) {
			t.Error("a sleep within the deadline was cut short")
		}
		if Sleep(ctx, time.Hour) {
			t.Error("a sleep past the deadline was reported as complete")
		}
		if took := time.Since(began); took != time.Minute {
			t.Errorf("the sleeps took %v, want a minute", took)
		}
	})
}

func TestClientFollowsNoRedirect(t *testing.T) {
	server := httptest.NewServer(http.RedirectHandler("/elsewhere", http.StatusTemporaryRedirect))
	defer server.Close()
	response, err := NewHTTPClient(1).Get(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusTemporaryRedirect {
		t.Errorf("the status is %d, want the redirect itself", response.StatusCode)
	}
}
