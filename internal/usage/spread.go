package usage

import (
	"maps"
	"math"
	"slices"
)

// bucketsPerDoubling keeps a percentile within 5% of the true one.
const bucketsPerDoubling = 8

// histogram counts durations in buckets that widen as they rise.
type histogram map[int]int64

func histogramOf(microseconds int64) histogram {
	return histogram{int(math.Round(math.Log2(float64(max(microseconds, 1))) * bucketsPerDoubling)): 1}
}

func (h *histogram) add(other histogram) {
	if *h == nil && other != nil {
		*h = histogram{}
	}
	for bucket, count := range other {
		(*h)[bucket] += count
	}
}

// percentile returns the microseconds within which a share of the total took place, or 0 if there is none.
func (h histogram) percentile(share float64, total int64) int64 {
	if len(h) == 0 {
		return 0
	}
	left := int64(math.Ceil(share * float64(total)))
	for _, bucket := range slices.Sorted(maps.Keys(h)) {
		if left -= h[bucket]; left <= 0 {
			return int64(math.Round(math.Exp2(float64(bucket) / bucketsPerDoubling)))
		}
	}
	return 0
}

// spread is how long reads and turns took.
type spread struct {
	Reads histogram `json:"reads,omitempty"`
	Turns histogram `json:"turns,omitempty"`
}
