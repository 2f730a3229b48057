package adaptertest

import (
	"fmt"
	"io"
	"net"
	"net/http"
)

// elsewhere is where redirects lead. Whatever arrives there counts as a write.
const elsewhere = "/adaptertest/elsewhere"

// mishap is a way for the answer to a write to go wrong.
type mishap struct {
	// answer is given the means to end the caller's wait, as a time-out would.
	answer func(giveUp func()) http.HandlerFunc
	// refusal means that the answer may be taken for proof that nothing happened.
	refusal bool
}

func mishaps() map[string]mishap {
	always := func(answer http.HandlerFunc) mishap {
		return mishap{answer: func(func()) http.HandlerFunc { return answer }}
	}
	all := map[string]mishap{
		"resets the connection": always(func(w http.ResponseWriter, _ *http.Request) {
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				_ = conn.(*net.TCPConn).SetLinger(0) // failing that, it is a plain close
				conn.Close()
			}
		}),
		"closes the connection": always(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
		"stalls": {answer: func(giveUp func()) http.HandlerFunc {
			return func(_ http.ResponseWriter, r *http.Request) {
				giveUp()
				<-r.Context().Done()
			}
		}},
		"breaks off its answer": always(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Content-Length", "100")
			_, _ = io.WriteString(w, "{}")
		}),
		"answers with a web page": always(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, "<!DOCTYPE html><html><body>Please sign in</body></html>")
		}),
	}
	for _, status := range []int{301, 302, 303, 307, 308} {
		all[fmt.Sprint("redirects with ", status)] = always(http.RedirectHandler(elsewhere, status).ServeHTTP)
	}
	for _, status := range []int{401, 404, 429, 500, 502, 503, 504} {
		m := always(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(status)
		})
		m.refusal = status < http.StatusInternalServerError
		all[fmt.Sprint("answers ", status)] = m
	}
	return all
}
