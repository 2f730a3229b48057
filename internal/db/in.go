package db

import (
	"math/bits"
	"strings"
)

// MaxInValues is how many values one [In] should name.
const MaxInValues = 128

// In requires column to have one of the values, of which there is at least one. It
// repeats the last up to a power of two, so that few statements have to stay prepared.
func In[T any](w *Where, column string, values ...T) {
	marks := make([]string, 1<<bits.Len(uint(len(values)-1)))
	for i := range marks {
		marks[i] = w.Bind(values[min(i, len(values)-1)])
	}
	w.And(column + " IN (" + strings.Join(marks, ", ") + ")")
}
