// Command acme serves the made-up ERP that the SOAP example talks to.
package main

import (
	"flag"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/countersign/countersign/examples/soap/acme"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:8091", "the address to listen on")
	flag.Parse()
	erp := acme.New(os.Getenv("ACME_PASSWORD"), os.Getenv("ACME_LICENCE_KEY"))
	log.Fatal((&http.Server{Addr: *listen, Handler: erp, ReadHeaderTimeout: time.Minute}).ListenAndServe())
}
