package wecom

import (
	"cmp"
	"fmt"
	"net/http"
)

const scanCode = "scode-1"

// Scan sets what became of the QR code: "scaned", which is WeCom's spelling, "success" or "expired".
func (s *Server) Scan(status string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scanStatus = status
}

func (s *Server) serveCode(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("source") == "" || r.FormValue("plat") == "" {
		http.Error(w, "source and plat are required", http.StatusBadRequest)
		return
	}
	fmt.Fprintf(w, `{"data": {"scode": %q, "auth_url": %q}}`, scanCode, s.URL+"/ai/qc/auth?scode="+scanCode)
}

func (s *Server) serveScanResult(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	status := cmp.Or(s.scanStatus, "init")
	s.mu.Unlock()
	switch {
	case r.FormValue("scode") != scanCode:
		fmt.Fprint(w, `{"data": {"status": "expired"}}`)
	case status == "success":
		fmt.Fprintf(w, `{"data": {"status": "success", "bot_info": {"botid": %q, "secret": %q}}}`, s.BotID, s.Secret)
	default:
		fmt.Fprintf(w, `{"data": {"status": %q}}`, status)
	}
}
