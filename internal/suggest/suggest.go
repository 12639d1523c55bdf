// Package suggest builds "did you mean" hints for unknown names.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxWordLength bounds the cost of a comparison. Longer words get no suggestion.
const maxWordLength = 200

// FindNearest returns the known name with the smallest edit distance to word, if it is small enough for a typo.
// The comparison is case-insensitive, and ties go to the first name.
func FindNearest(word string, known []string) (string, bool) {
	if len(word) > maxWordLength {
		return "", false
	}
	word = strings.ToLower(word)
	best, limit := "", min(len(word), 2+max(1, len(word)/4))
	for _, name := range known {
		if d := levenshtein.ComputeDistance(word, strings.ToLower(name)); d < limit {
			best, limit = name, d
		}
	}
	return best, best != ""
}

// FormatHint returns the hint for an unknown word: the nearest known name, or else a list of the known names.
func FormatHint(word string, known []string) string {
	const maxListedNames = 24
	if name, ok := FindNearest(word, known); ok {
		return fmt.Sprintf("did you mean %q?", name)
	}
	switch {
	case len(known) == 0:
		return ""
	case len(known) > maxListedNames:
		return fmt.Sprintf("choose from %s and %d more", strings.Join(known[:maxListedNames], ", "), len(known)-maxListedNames)
	}
	return "choose from " + strings.Join(known, ", ")
}
