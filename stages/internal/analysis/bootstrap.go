package analysis

import (
	"fmt"
	"strings"
)

const bootstrapCopyMarker = " (bootstrap copy "

// FormatBootstrapID returns the id of a subject's copy in a bootstrap sample. Copy 1 keeps the subject's id.
func FormatBootstrapID(id string, copyNumber int) string {
	if copyNumber == 1 {
		return id
	}
	return fmt.Sprintf("%s%s%d)", id, bootstrapCopyMarker, copyNumber)
}

// IsBootstrapCopy reports whether id is that of a second or later copy of a subject.
func IsBootstrapCopy(id string) bool { return strings.Contains(id, bootstrapCopyMarker) }
