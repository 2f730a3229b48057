package search

import (
	"math"
	"slices"
)

// meaningWeight is the share of a blended score that comes from embeddings.
const meaningWeight = 0.75

// Vector is an embedding of length 1.
type Vector []float32

// NewVector scales an embedding in place.
func NewVector(embedding []float32) Vector {
	if length := float32(math.Sqrt(float64(Vector(embedding).Similarity(embedding)))); length > 0 {
		for i := range embedding {
			embedding[i] /= length
		}
	}
	return embedding
}

// Similarity is the cosine of two vectors, or NaN if they cannot be compared.
func (v Vector) Similarity(other Vector) (cosine float32) {
	if len(v) != len(other) {
		return float32(math.NaN())
	}
	for i, x := range v {
		cosine += x * other[i]
	}
	return cosine
}

// Blend returns a weighted sum of each document's score for words and its
// similarity, both scaled to between 0 and 1, since models differ widely in their
// range. A document whose similarity is NaN goes by its words alone.
func Blend(words, similarities []float32) []float32 {
	unknown := func(similarity float32) bool { return math.IsNaN(float64(similarity)) }
	known := slices.DeleteFunc(slices.Clone(similarities), unknown)
	if len(known) == 0 || slices.Min(known) == slices.Max(known) {
		return words
	}
	low, high, best, blended := slices.Min(known), slices.Max(known), slices.Max(words), make([]float32, len(words))
	for i, similarity := range similarities {
		if best > 0 {
			blended[i] = words[i] / best
		}
		if !unknown(similarity) {
			blended[i] += meaningWeight * ((similarity-low)/(high-low) - blended[i])
		}
	}
	return blended
}
