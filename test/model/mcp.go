package model

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"slices"
)

// mcpVersions are the protocol revisions served, newest first.
var mcpVersions = []string{"2025-11-25", "2025-06-18", "2025-03-26"}

// Tool is an MCP tool. An error from Run reaches the client as a result marked isError.
type Tool struct {
	Name        string
	Description string
	Schema      map[string]any // default: any object
	ReadOnly    bool           // announced as readOnlyHint
	Run         func(ctx context.Context, arguments map[string]any) (string, error)
}

// MCPServer serves tools over stateless streamable HTTP.
type MCPServer struct {
	URL string

	tools []Tool
	http  *http.Server
}

// ListenMCP starts an MCP server on addr, such as "127.0.0.1:0".
func ListenMCP(addr string, tools ...Tool) (*MCPServer, error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, err
	}
	s := &MCPServer{URL: "http://" + listener.Addr().String() + "/mcp", tools: tools}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /mcp", s.serve)
	s.http = &http.Server{Handler: mux}
	go func() { _ = s.http.Serve(listener) }() // ends with Close
	return s, nil
}

// Close stops the server.
func (s *MCPServer) Close() { s.http.Close() }

type rpcRequest struct {
	ID     json.RawMessage
	Method string
	Params struct {
		ProtocolVersion string
		Name            string
		Arguments       object
	}
}

func (s *MCPServer) serve(w http.ResponseWriter, r *http.Request) {
	var req rpcRequest
	if err := json.NewDecoder(r.Body).Decode(&req); err != nil {
		writeJSON(w, http.StatusBadRequest, object{"jsonrpc": "2.0", "id": nil, "error": rpcError(-32700, err.Error())})
		return
	}
	if req.ID == nil || req.Method == "" {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	response := object{"jsonrpc": "2.0", "id": req.ID}
	if result, failure := s.handle(r.Context(), req); failure != nil {
		response["error"] = failure
	} else {
		response["result"] = result
	}
	writeJSON(w, http.StatusOK, response)
}

func (s *MCPServer) handle(ctx context.Context, req rpcRequest) (result, failure object) {
	switch req.Method {
	case "initialize":
		return object{
			"protocolVersion": mcpVersions[max(0, slices.Index(mcpVersions, req.Params.ProtocolVersion))],
			"capabilities":    object{"tools": object{}},
			"serverInfo":      object{"name": "acceptance", "version": "1"},
		}, nil
	case "ping":
		return object{}, nil
	case "tools/list":
		tools := []object{}
		for _, tool := range s.tools {
			if tool.Schema == nil {
				tool.Schema = object{"type": "object", "properties": object{}}
			}
			tools = append(tools, object{
				"name": tool.Name, "description": tool.Description, "inputSchema": tool.Schema,
				"annotations": object{"readOnlyHint": tool.ReadOnly},
			})
		}
		return object{"tools": tools}, nil
	case "tools/call":
		i := slices.IndexFunc(s.tools, func(tool Tool) bool { return tool.Name == req.Params.Name })
		if i < 0 {
			return nil, rpcError(-32602, "unknown tool "+req.Params.Name)
		}
		text, err := s.tools[i].Run(ctx, req.Params.Arguments)
		if err != nil {
			text = err.Error()
		}
		return object{"content": []object{{"type": "text", "text": text}}, "isError": err != nil}, nil
	}
	return nil, rpcError(-32601, "method not found")
}

func rpcError(code int, message string) object { return object{"code": code, "message": message} }

// MCPHandler is the endpoint of an [MCPServer], for a test that puts something in front of it.
func MCPHandler(tools ...Tool) http.Handler {
	return http.HandlerFunc((&MCPServer{tools: tools}).serve)
}
