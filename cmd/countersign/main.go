// Command countersign lets an AI assistant work on business systems without being trusted.
package main

import "github.com/countersign/countersign"

func main() { countersign.Main() }
