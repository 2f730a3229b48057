// Package kingdeetest is a stand-in for Kingdee Cloud Galaxy's WebAPI. It is built
// from public descriptions and not from a server, and keeps the real one's harmful
// defaults: a client that forgets a flag loses lines or approves a record here too.
package kingdeetest

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// The data centre, its one app and every user's password.
const (
	AcctID    = "6500aa11bb22cc"
	AppID     = "123456_bWFkZS11cC1nYXRld2F5LXNlY3JldCEh"
	AppSecret = "0123456789abcdef0123456789abcdef"
	Password  = "made-up-password"
	// gatewayKey is what AppID hides.
	gatewayKey = "XVFRUUtGSRoEV0ZWQ1JOFRFVWhEEQ0US"
)

// Row is a record, or one line of it, by field key.
type Row = map[string]any

// Request is a call that arrived.
type Request struct {
	Method, User string
	// Data is the last parameter of a query or a save.
	Data string
}

// Server is the stand-in. Lock it to read or change its fields while it serves.
type Server struct {
	sync.Mutex
	// Forms holds the rows by upper-case form id.
	Forms map[string][]Row
	// Users maps each name to the salesperson whose records alone they may see, or to nothing.
	Users map[string]string
	// AppSkipsPermissions makes an app login show everything, as some sites report.
	AppSkipsPermissions bool
	// Next, unless empty, answers the next query or save in place of the stand-in.
	Next     string
	Requests []Request

	sessions map[string]login
}

type login struct {
	user  string
	byApp bool
}

// New returns a stand-in with the users 张三 (salesperson S01), 李四 (S02) and 经理.
func New() *Server {
	return &Server{Forms: sampleForms(), Users: map[string]string{"张三": "S01", "李四": "S02", "经理": ""}, sessions: map[string]login{}}
}

// EndSessions forgets every session, as twenty idle minutes do.
func (s *Server) EndSessions() {
	s.Lock()
	defer s.Unlock()
	clear(s.sessions)
}

// Received returns the calls of the methods whose names start with prefix.
func (s *Server) Received(prefix string) []Request {
	s.Lock()
	defer s.Unlock()
	return slices.DeleteFunc(slices.Clone(s.Requests), func(r Request) bool { return !strings.HasPrefix(r.Method, prefix) })
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.Lock()
	defer s.Unlock()
	name, inside := strings.CutPrefix(r.URL.Path, "/k3cloud/Kingdee.BOS.WebApi.ServicesStub.")
	service, method, _ := strings.Cut(strings.TrimSuffix(name, ".common.kdsvc"), ".")
	var body struct{ Parameters []any }
	decoder := json.NewDecoder(r.Body)
	decoder.UseNumber()
	switch {
	case r.ProtoMajor != 1:
		w.WriteHeader(http.StatusBadGateway)
	case !inside || r.Method != http.MethodPost:
		http.NotFound(w, r)
	case decoder.Decode(&body) != nil || len(body.Parameters) == 0:
		_, _ = io.WriteString(w, "response_error: 参数不正确")
	case service == "AuthService":
		_ = json.NewEncoder(w).Encode(s.login(w, method, strings.Split(strings.TrimSuffix(fmt.Sprintf(strings.Repeat("%v\n", len(body.Parameters)), body.Parameters...), "\n"), "\n")))
	default:
		s.serveForm(w, r, method, body.Parameters)
	}
}

func (s *Server) login(w http.ResponseWriter, method string, p []string) Row {
	valid := false
	switch {
	case method == "ValidateUser" && len(p) == 4:
		valid = p[2] == Password
	case method == "LoginByAppSecret" && len(p) == 5:
		valid = p[2] == AppID && p[3] == AppSecret
	case method == "LoginBySign" && len(p) == 6:
		valid = p[2] == AppID && p[4] == fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(slices.Sorted(slices.Values([]string{p[0], p[1], p[2], p[3], AppSecret})), ""))))
	default:
		return Row{"LoginResultType": 0, "Message": "参数不正确"}
	}
	s.Requests = append(s.Requests, Request{Method: method, User: p[1]})
	if _, known := s.Users[p[1]]; !valid || !known || p[0] != AcctID || p[len(p)-1] != "2052" {
		return Row{"LoginResultType": 0, "Message": "用户名或密码错误"}
	}
	return Row{"LoginResultType": 1, "Message": "密码即将过期", "KDSVCSessionId": s.open(w, login{p[1], method != "ValidateUser"})}
}

func (s *Server) open(w http.ResponseWriter, who login) string {
	id := rand.Text()
	s.sessions[id] = who
	http.SetCookie(w, &http.Cookie{Name: "kdservice-sessionid", Value: id, Path: "/"})
	http.SetCookie(w, &http.Cookie{Name: "ASP.NET_SessionId", Value: "asp" + id, Path: "/"})
	return id
}

// caller lets a session outrank signed headers, so that a shared cookie jar shows.
func (s *Server) caller(w http.ResponseWriter, r *http.Request) (login, bool) {
	if cookie, err := r.Cookie("kdservice-sessionid"); err == nil {
		second, _ := r.Cookie("ASP.NET_SessionId")
		who, ok := s.sessions[cookie.Value]
		return who, ok && second != nil && second.Value == "asp"+cookie.Value
	}
	signed := func(header, key, message string) bool {
		mac := hmac.New(sha256.New, []byte(key))
		_, _ = io.WriteString(mac, message)
		return r.Header.Get(header) == base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%x", mac.Sum(nil)))
	}
	data, _ := base64.StdEncoding.DecodeString(r.Header.Get("X-Kd-Appdata"))
	parts := strings.Split(string(data), ",")
	if len(parts) != 4 || parts[0] != AcctID || r.Header.Get("X-Kd-Appkey") != AppID || r.Header.Get("X-Api-ClientID") != "123456" ||
		!signed("X-Kd-Signature", AppSecret, AppID+string(data)) ||
		!signed("X-Api-Signature", gatewayKey, fmt.Sprintf("POST\n%s\n\nx-api-nonce:%s\nx-api-timestamp:%s\n",
			strings.ReplaceAll(r.URL.Path, "/", "%2F"), r.Header.Get("X-Api-Nonce"), r.Header.Get("X-Api-Timestamp"))) {
		return login{}, false
	}
	s.open(w, login{parts[1], true})
	_, known := s.Users[parts[1]]
	return login{parts[1], true}, known
}

func (s *Server) serveForm(w http.ResponseWriter, r *http.Request, method string, parameters []any) {
	who, ok := s.caller(w, r)
	data, isText := parameters[len(parameters)-1].(string)
	s.Requests = append(s.Requests, Request{method, who.user, data})
	var reply any
	switch {
	case !ok:
		reply = Refusal(1, "会话信息已丢失，请重新登录")
	case s.Next != "":
		_, _ = io.WriteString(w, s.Next)
		s.Next = ""
		return
	case isText && method == "ExecuteBillQuery" && len(parameters) == 1:
		reply = s.query(who, data)
	case isText && (method == "Save" || method == "Draft") && len(parameters) == 2:
		reply = s.save(fmt.Sprint(parameters[0]), data)
	default:
		reply = Refusal(8, "参数不正确")
	}
	if _, failed := reply.(Row); failed && method == "ExecuteBillQuery" {
		reply = [][]any{{reply}}
	}
	_ = json.NewEncoder(w).Encode(reply)
}

// Refusal is a failure as Kingdee words it.
func Refusal(code int, message string) Row {
	return Row{"Result": Row{"ResponseStatus": Row{"ErrorCode": 500, "IsSuccess": false, "MsgCode": code,
		"Errors": []Row{{"FieldName": nil, "Message": message, "DIndex": 0}}, "SuccessEntitys": []Row{}}}}
}
