package countersign

import (
	"os"
	"runtime/debug"
)

// ballastBytes spaces garbage collections out. A server holds only a few megabytes, and so would
// collect after every hundred calls. Raising GOGC would multiply a large heap too.
const ballastBytes = 16 << 20

// settleMemory returns what starting has left over to the system. The caller keeps the ballast
// alive, which counts as heap but is never touched, and so takes no memory itself.
func settleMemory() (ballast []byte) {
	if os.Getenv("GOGC") == "" {
		ballast = make([]byte, ballastBytes)
	}
	debug.FreeOSMemory()
	return ballast
}
