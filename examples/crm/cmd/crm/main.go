// Command crm runs the sample CRM by itself.
package main

import (
	"context"
	"flag"
	"log"
	"net/http"
	"time"

	"github.com/countersign/countersign/examples/crm"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:9001", "the address to listen on")
	address := flag.String("url", "http://crm.localhost:9001", "where browsers reach the CRM")
	countersign := flag.String("countersign", "http://127.0.0.1:8080", "Countersign's public URL")
	path := flag.String("database", "crm.db", "the SQLite file, or :memory: for a scratch copy")
	flag.Parse()
	app, err := crm.Open(context.Background(), *path, *address, *countersign)
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("the CRM is at %s/", *address)
	log.Fatal((&http.Server{Addr: *listen, Handler: app, ReadHeaderTimeout: 10 * time.Second}).ListenAndServe())
}
