package analysis

import (
	"fmt"
	"slices"

	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
)

// A Verdict holds the outputs and metrics of a stage that tests for distinct groups.
type Verdict struct {
	Summary *data.Table `key:"summary" doc:"The size and bootstrap Jaccard stability of each group or stratum." aggregate:"true" columns:"cluster n jaccard"`

	Sentence       string  `key:"verdict" doc:"The conclusion, as a sentence."`
	GroupCount     int     `key:"group_count" doc:"The number of distinct groups that the data support; 1 if there are none." uncounted:"true"`
	Kind           string  `key:"kind" doc:"What the labels are: groups, or strata if group_count is 1."`
	ClusterCount   int     `key:"clusters" doc:"The number of groups or strata." uncounted:"true"`
	MinJaccard     float64 `key:"min_jaccard" doc:"The lowest stability of a group or stratum."`
	MinClusterSize int     `key:"smallest" doc:"The size of the smallest group or stratum."`
}

// NewVerdict summarizes labels, in which -1 is missing, given the Jaccard stability of each label.
func NewVerdict(groupCount int, labels []int32, jaccard []float64) Verdict {
	sizes := make([]int, len(jaccard))
	for _, label := range labels {
		if label >= 0 {
			sizes[label]++
		}
	}
	v := Verdict{
		Summary:  data.NewTable(data.Categories("cluster", followup.Indices(len(sizes)), data.NumberedLevels(len(sizes))), data.Integers("n", sizes), data.Numbers("jaccard", jaccard)),
		Sentence: fmt.Sprintf("The data support %d distinct groups", len(sizes)), GroupCount: groupCount, Kind: "groups",
		ClusterCount: len(sizes), MinJaccard: slices.Min(jaccard), MinClusterSize: slices.Min(sizes),
	}
	if groupCount == 1 {
		v.Kind, v.Sentence = "strata", fmt.Sprintf("The data show no distinct groups, so the continuum is cut into %d strata", len(sizes))
	}
	v.Sentence += fmt.Sprintf(" (lowest bootstrap Jaccard stability %.2f).", v.MinJaccard)
	return v
}

// BuildStabilityTable returns the report's table of v.Summary.
func (v *Verdict) BuildStabilityTable() figure.Table {
	label, caption := "Group", "A Jaccard index of 0.75 or more indicates a stable group, and one below 0.5 a group that dissolves."
	if v.GroupCount == 1 {
		label, caption = "Stratum", "The strata are ordered intervals of the features' first principal component. "+
			"They differ in those features by construction, and their boundaries are arbitrary."
	}
	table := figure.Table{
		Name: "stability", Title: "Size and stability of the " + v.Kind, Caption: figure.NewText(caption), Finding: true,
		Header: Map([]string{label, "Subjects", "Jaccard index"}, figure.NewText),
	}
	for i, size := range v.Summary.Column("n").Values {
		count := figure.NewCount(int(size))
		table.Rows = append(table.Rows, []figure.Text{
			figure.NewText(fmt.Sprint(i + 1)), figure.Textf("%v", count), figure.Textf("%.2f", v.Summary.Column("jaccard").Values[i]).WithSupport(count),
		})
	}
	return table
}

// ListVerdictCitations returns the sources of the merging of components and of the stability.
func ListVerdictCitations() []string {
	return []string{
		"Hennig C. Methods for merging Gaussian mixture components. Adv Data Anal Classif 2010;4:3–34.",
		"Hennig C. Cluster-wise assessment of cluster stability. Comput Stat Data Anal 2007;52:258–71.",
	}
}
