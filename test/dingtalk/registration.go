package dingtalk

const (
	nonce      = "nonce-1"
	deviceCode = "device-1"
)

// SetRegistration sets what a poll of the QR code's state gets: WAITING, SUCCESS, FAIL or EXPIRED.
func (s *Server) SetRegistration(status string) { s.change(func() { s.registration = status }) }

func (s *Server) initRegistration(c call) (object, *refusal) {
	if refused := c.decode(&struct{}{}, "source"); refused != nil {
		return nil, refuse("40035")
	}
	return object{"errcode": 0, "nonce": nonce}, nil
}

func (s *Server) beginRegistration(c call) (object, *refusal) {
	var body struct{ Nonce string }
	if refused := c.decode(&body, "nonce"); refused != nil || body.Nonce != nonce {
		return nil, refuse("40035")
	}
	return object{"errcode": 0, "device_code": deviceCode, "verification_uri_complete": s.URL + "/scan", "interval": 1, "expires_in": 600}, nil
}

func (s *Server) pollRegistration(c call) (object, *refusal) {
	var body struct {
		Code string `json:"device_code"`
	}
	if refused := c.decode(&body, "device_code"); refused != nil || body.Code != deviceCode {
		return nil, refuse("40035")
	}
	answer := object{"errcode": 0, "status": s.registration}
	switch s.registration {
	case "SUCCESS":
		answer["client_id"] = s.ClientID
		answer["client_secret"] = s.ClientSecret
	case "FAIL":
		answer["fail_reason"] = "only a developer may create apps"
	}
	return answer, nil
}
