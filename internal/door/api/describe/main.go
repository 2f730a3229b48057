// Command describe prints the API's OpenAPI document, from which the web client's types are generated.
package main

import (
	"fmt"
	"log"

	"github.com/countersign/countersign/internal/door/api"
)

func main() {
	document, err := api.Description()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", document)
}
