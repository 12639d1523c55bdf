package crate

import (
	"bytes"
	"fmt"
)

const readmeName = "README.md"

// ResultsDirectory contains the masked results. It is not named results, which would conflict with a run's output directory.
const ResultsDirectory = "published"

func (c *Crate) renderReadme() []byte {
	var b bytes.Buffer
	fmt.Fprintf(&b, "# %s\n\n%s\n\n", c.displayName(), c.description())
	fmt.Fprintf(&b, "Open `%s/report.html` to read the results. Its tables and figures are in the same directory.\n\n", ResultsDirectory)
	if len(c.OmittedPaths) > 0 {
		b.WriteString("The study reads these files, which are not in the archive. Copy them to these paths first:\n\n")
		for _, path := range c.OmittedPaths {
			fmt.Fprintf(&b, "- `%s`\n", path)
		}
		b.WriteString("\n")
	}
	for _, path := range c.WithheldModels {
		fmt.Fprintf(&b, "The model `%s` is withheld, because it would disclose a small count or a rare value.\n\n", path)
	}
	fmt.Fprintf(&b, "To recompute the study and compare every byte with `%s`:\n\n    phenoloom verify %s\n", c.FindPath(Lock), c.FindPath(Study))
	return b.Bytes()
}
