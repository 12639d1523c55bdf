package geometry

import (
	"strconv"
	"strings"

	"github.com/phenoloom/phenoloom/stages/data"
)

// MakeIndexRange returns 0, …, n-1.
func MakeIndexRange[T int | int32](n int) []T {
	indices := make([]T, n)
	for i := range indices {
		indices[i] = T(i)
	}
	return indices
}

// NewOrdinalColumn returns the integer column 1, …, n.
func NewOrdinalColumn(name string, n int) *data.Column {
	return data.Integers(name, MakeIndexRange[int](n + 1)[1:])
}

// NewNumberedCategory returns a category with the levels 1, …, n, so that a model does not treat the labels as quantities.
func NewNumberedCategory(name string, codes []int32, n int) *data.Column {
	return data.Categories(name, codes, data.NumberedLevels(n))
}

// FormatOneBased joins zero-based indices as one-based numbers.
func FormatOneBased(indices []int32, separator string) string {
	numbers := make([]string, len(indices))
	for i, index := range indices {
		numbers[i] = strconv.Itoa(int(index) + 1)
	}
	return strings.Join(numbers, separator)
}

// CountByCode returns the frequency of each code below n, ignoring -1.
func CountByCode(codes []int32, n int) []int {
	counts := make([]int, n)
	for _, code := range codes {
		if code >= 0 {
			counts[code]++
		}
	}
	return counts
}
