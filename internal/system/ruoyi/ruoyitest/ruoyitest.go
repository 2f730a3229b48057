// Package ruoyitest is a stand-in for the part of a yudao server that Countersign
// itself calls: OAuth2, users and departments, and one to-do. Like the real one, it
// answers every failure with the status 200, and stores 1970 for a time that is text.
package ruoyitest

import (
	"crypto/rand"
	_ "embed" // for the API document
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/countersign/countersign/internal/exact"
)

// The one OAuth2 client, and every user's password.
const (
	ClientID     = "countersign"
	ClientSecret = "made-up-client-secret"
	Password     = "made-up-password"
)

// Document describes the API with the faults of a real server's description.
//
//go:embed document.json
var Document []byte

// Record is any of RuoYi's objects.
type Record = map[string]any

// User is an account. An id from 2^53 on is written as a string.
type User struct {
	ID, Dept    int64
	Login, Name string
	Roles       []int
	Disabled    bool
}

// Server is the stand-in. Lock it to read or change its fields while it serves.
type Server struct {
	sync.Mutex
	Users []*User
	// Leaders maps a department to its leader. The parent of department 11 is 1, and that of 111 is 11.
	Leaders map[int64]int64
	Notice  Record
	// Codes maps a path, without /admin-api, to the code with which it fails.
	Codes map[string]int
	// Requests holds each as "GET /system/user/page?pageNo=1 body".
	Requests []string

	// access maps a token to its refresh token, and that in refresh to its user.
	access  map[string]string
	refresh map[string]*User
}

// New returns a stand-in in which zhangwei has the to-do "task-1", and reports to lina, who reports to admin.
func New() *Server {
	return &Server{Leaders: map[int64]int64{1: 1, 11: 9007199254740993}, Codes: map[string]int{}, access: map[string]string{}, refresh: map[string]*User{},
		Notice: Record{"id": 7, "title": "放假", "sendTime": 1798765200123},
		Users: []*User{{ID: 1, Dept: 1, Login: "admin", Name: "管理员", Roles: []int{1}}, {ID: 9007199254740993, Dept: 11, Login: "lina", Name: "李娜", Roles: []int{2, 3}},
			{ID: 104, Dept: 111, Login: "zhangwei", Name: "张伟", Roles: []int{2}}}}
}

var roles = []Record{{"id": 1, "code": "super_admin", "status": 0, "dataScope": 1}, {"id": 2, "code": "common", "status": 0, "dataScope": 3},
	{"id": 3, "code": "retired", "status": 1, "dataScope": 1}}

// Change runs fn while no request is served.
func (s *Server) Change(fn func()) {
	s.Lock()
	defer s.Unlock()
	fn()
}

// Expire ends every access token and, if all is set, every refresh token.
func (s *Server) Expire(all bool) {
	s.Change(func() {
		if clear(s.access); all {
			clear(s.refresh)
		}
	})
}

// Received returns the requests that hold a text.
func (s *Server) Received(text string) (found []string) {
	s.Change(func() {
		found = slices.DeleteFunc(slices.Clone(s.Requests), func(request string) bool { return !strings.Contains(request, text) })
	})
	return found
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.Lock()
	defer s.Unlock()
	w.Header().Set("Content-Type", "application/json")
	if r.URL.Path == "/v3/api-docs" {
		_, _ = w.Write(Document)
		return
	}
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(strings.NewReader(string(body)))
	s.Requests = append(s.Requests, strings.TrimSpace(r.Method+" "+strings.TrimPrefix(r.URL.RequestURI(), "/admin-api")+" "+string(body)))
	data, code := s.answer(r, body)
	_ = json.NewEncoder(w).Encode(Record{"code": code, "data": data, "msg": map[bool]string{true: "出错了"}[code != 0]})
}

func (s *Server) answer(r *http.Request, body []byte) (data any, code int) {
	path := strings.TrimPrefix(r.URL.Path, "/admin-api")
	caller := s.refresh[s.access[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]]
	switch {
	case r.Header.Get("tenant-id") != "1" || r.Header.Get("visit-tenant-id") != "":
		return nil, 400
	case s.Codes[path] != 0:
		return nil, s.Codes[path]
	case strings.HasPrefix(path, "/system/oauth2/"):
		return s.oauth(r, path)
	case caller == nil:
		return nil, 401
	case r.Method == http.MethodGet:
		return s.read(r, path, caller)
	case path == "/system/notice/update":
		sent, _ := exact.Decode(body)
		if maps.Copy(s.Notice, sent.(Record)); strings.Contains(string(body), `"sendTime":"`) {
			s.Notice["sendTime"] = 0
		}
	case path != "/bpm/comment/create":
		return nil, 404
	}
	return true, 0
}

func (s *Server) oauth(r *http.Request, path string) (any, int) {
	if id, secret, _ := r.BasicAuth(); id != ClientID || secret != ClientSecret {
		return nil, 1002020006
	}
	if r.Method == http.MethodDelete {
		delete(s.refresh, s.access[r.FormValue("token")])
		return true, 0
	} else if path != "/system/oauth2/token" {
		return nil, 401
	}
	refresh, login := rand.Text(), strings.ReplaceAll(r.FormValue("username"), "á", "a")
	switch r.FormValue("grant_type") {
	case "refresh_token":
		if refresh = r.FormValue("refresh_token"); s.refresh[refresh] == nil {
			return nil, 400
		}
		maps.DeleteFunc(s.access, func(_, of string) bool { return of == refresh })
		login = s.refresh[refresh].Login
	case "authorization_code":
		// A code here is a login, a colon and the state that it was given for.
		var ok bool
		if login, ok = strings.CutSuffix(r.FormValue("code"), ":"+r.FormValue("state")); !ok || r.FormValue("redirect_uri") == "" {
			return nil, 1002021002
		}
	default:
		if r.FormValue("password") != Password {
			return nil, 1002000000
		}
	}
	i := slices.IndexFunc(s.Users, func(u *User) bool { return strings.EqualFold(u.Login, login) })
	if i < 0 {
		return nil, 1002000000
	} else if s.Users[i].Disabled {
		return nil, 1002000001
	}
	access := rand.Text()
	s.access[access], s.refresh[refresh] = refresh, s.Users[i]
	return Record{"access_token": access, "refresh_token": refresh, "token_type": "bearer", "expires_in": 1799}, 0
}

func long(n int64) any {
	if n >= 1<<53-1 {
		return strconv.FormatInt(n, 10)
	}
	return n
}

func (u *User) record() Record {
	return Record{"id": long(u.ID), "username": u.Login, "nickname": u.Name, "deptId": u.Dept, "status": map[bool]int{true: 1}[u.Disabled]}
}

func (s *Server) read(r *http.Request, path string, caller *User) (any, int) {
	list := []any{}
	switch path {
	case "/system/auth/get-permission-info":
		for _, id := range caller.Roles {
			if roles[id-1]["status"] == 0 {
				list = append(list, roles[id-1]["code"])
			}
		}
		return Record{"user": caller.record(), "roles": list}, 0
	case "/system/permission/list-user-roles":
		return s.Users[slices.IndexFunc(s.Users, func(u *User) bool { return fmt.Sprint(u.ID) == r.FormValue("userId") })].Roles, 0
	case "/system/dept/list":
		for _, id := range []int64{1, 11, 111} {
			list = append(list, Record{"id": id, "parentId": id / 10, "leaderUserId": map[bool]any{true: long(s.Leaders[id])}[s.Leaders[id] != 0]})
		}
		return list, 0
	case "/system/notice/get":
		return map[bool]any{true: s.Notice}[r.FormValue("id") == "7"], 0
	case "/bpm/process-instance/get-approval-detail":
		return json.RawMessage(approvalDetail), 0
	case "/system/user/page":
		for _, u := range s.Users {
			if slices.Contains(caller.Roles, 1) || u.Dept == caller.Dept {
				list = append(list, u.record())
			}
		}
	case "/system/role/page":
		list = append(list, roles[0], roles[1], roles[2])
	case "/bpm/task/todo-page":
		if caller.Login == "zhangwei" {
			list = append(list, json.RawMessage(todo))
		}
	case "/bpm/task/done-page":
	default:
		return nil, 404
	}
	return page(r, list)
}

func page(r *http.Request, list []any) (any, int) {
	number, size := 1, 10
	_, _ = fmt.Sscan(r.FormValue("pageNo"), &number) // each has its default
	_, _ = fmt.Sscan(r.FormValue("pageSize"), &size)
	if number < 1 || size > 200 {
		return nil, 400
	}
	return Record{"list": list[min((number-1)*size, len(list)):min(number*size, len(list))], "total": len(list)}, 0
}

const todo = `{"id": "task-1", "name": "主管审批", "processInstanceId": "instance-1", "createTime": 1798765200000,
	"processInstance": {"name": "用章申请", "summary": [{"key": "事由", "value": "投标"}, {"key": "底价", "value": "90"}]}}`

const approvalDetail = `{"formFieldsPermission": {"f1": "1", "f2": "3"},
	"processDefinition": {"formFields": ["{\"children\": [\"说明\", {\"field\": \"f1\", \"title\": \"事由\"}]}", "{\"field\": \"f2\", \"title\": \"底价\"}"]},
	"processInstance": {"name": "用章申请", "startUser": {"nickname": "李娜"}, "startTime": 1798765200000, "formVariables": {"f1": "投标", "f2": 90, "PROCESS_STATUS": 1}},
	"activityNodes": [{"name": "主管审批", "status": 1, "tasks": [{"assigneeUser": {"nickname": "张伟"}, "status": 1}]}, {"name": "结束", "status": -1}]}`
