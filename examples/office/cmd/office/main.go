// Command office runs the sample office system by itself, with the token in OFFICE_TOKEN.
package main

import (
	"context"
	"flag"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/countersign/countersign/examples/office"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:9000", "the address to listen on")
	path := flag.String("database", "office.db", "the SQLite file")
	flag.Parse()
	token := os.Getenv("OFFICE_TOKEN")
	if token == "" {
		log.Fatal("set OFFICE_TOKEN to the token that callers must send")
	}
	system, err := office.Open(context.Background(), *path, token)
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("the office system is at http://%s/", *listen)
	log.Fatal((&http.Server{Addr: *listen, Handler: system.Handler(), ReadHeaderTimeout: 10 * time.Second}).ListenAndServe())
}
