// Command countersign-acme is Countersign with the example's adapter built in.
package main

import (
	"github.com/countersign/countersign"
	"github.com/countersign/countersign/examples/soap"
)

func main() { countersign.Main(soap.Adapter{}) }
