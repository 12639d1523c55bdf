package clusters

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/phenoloom/phenoloom/internal/partition"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// MatchLabelsStage is the match-labels stage.
var MatchLabelsStage = stages.Define(stages.Info{
	Name: "match-labels", Version: 1, Summary: "Renames the groups of one fit after the groups of a reference that they overlap most.",
}, (*MatchLabels).Run)

// MatchLabels holds the inputs and parameters of the match-labels stage.
type MatchLabels struct {
	Data            *data.Table   `key:"data" doc:"The rows, with the labels to rename."`
	Reference       *data.Table   `key:"reference" doc:"The reference labels, for at least some of the same subjects or rows."`
	Column          stages.Column `key:"column" doc:"The labels in data." default:"cluster"`
	ReferenceColumn stages.Column `key:"reference_column" doc:"The labels in reference; by default the same name as column." of:"reference" optional:"true"`
}

// MatchLabelsResult holds the outputs and metrics of the match-labels stage.
type MatchLabelsResult struct {
	Labels  *data.Table `key:"labels" doc:"The rows of data, with column renamed to the reference's levels. A group without a match is labeled \"unmatched\" and its old label." extends:"data"`
	Matches *data.Table `key:"matches" doc:"Each group's old and new label, its rows that the reference labels too, and how many of those agree." aggregate:"true" columns:"from to n agreeing"`

	Agreement      float64  `key:"agreement" doc:"The fraction of the shared rows whose new label equals the reference's."`
	ARI            *float64 `key:"ari" doc:"The adjusted Rand index with the reference."`
	UnmatchedCount int      `key:"unmatched" doc:"The number of groups without a match." uncounted:"true"`
}

const (
	maxMatchedGroups  = 1000
	minMatchAgreement = 0.7 // below this, the stage warns
)

var errUnmatchableRows = errors.New("data and reference have different rows, which can be matched only if reference has one row per subject")

func (s *MatchLabels) getReferenceColumn() string { return string(cmp.Or(s.ReferenceColumn, s.Column)) }

// Check implements [stages.Checker].
func (s *MatchLabels) Check(c *stages.Check) {
	analysis.RejectSubjectColumn(c, "column")
	in, reference := c.Input("data"), c.Input("reference")
	if s.ReferenceColumn == "" {
		c.Read("reference", "reference", string(s.Column))
	}
	hasOtherRows := in.Origin != reference.Origin && in.Origin != "" && reference.Origin != ""
	if hasOtherRows && (in.Subject == "" || reference.Subject == "" || reference.HasDuplicateSubjects) {
		c.Errorf("reference", "%v", errUnmatchableRows)
	}
	// The labels now have the meaning of the reference's, so vote and pool accept them.
	referenceLabels, _ := reference.FindColumn(s.getReferenceColumn())
	lineage := c.InputLineage()
	lineage.Fit, lineage.LabelFits = referenceLabels.Fit, referenceLabels.LabelFits
	c.EmitSchemas("labels", data.ColumnSchema{Name: string(s.Column), Lineage: lineage})
}

// matchRow is a row of the matches table.
type matchRow struct {
	From, To    string
	N, Agreeing int
}

// Run matches the groups.
func (s *MatchLabels) Run(env *stages.Env) (*MatchLabelsResult, error) {
	own, reference := s.Data.Column(string(s.Column)).AsCategory(), s.Reference.Column(s.getReferenceColumn()).AsCategory()
	if count := max(len(own.Levels), len(reference.Levels)); count > maxMatchedGroups {
		return nil, fmt.Errorf("the labels have %d distinct values, and the limit is %d; set column to the column of labels", count, maxMatchedGroups)
	}
	const bytesPerRow = 24 // the inputs, and several int32 copies of their codes
	if err := env.RequireMemory(bytesPerRow*int64(s.Data.Len+s.Reference.Len), "use fewer rows"); err != nil {
		return nil, err
	}
	indices, err := s.locateReferenceRows()
	if err != nil {
		return nil, err
	}
	referenceCodes, sharedCodes := reference.Take(indices).Codes, slices.Clone(own.Codes)
	for i, code := range referenceCodes {
		if code < 0 {
			sharedCodes[i] = -1
		}
	}
	r := &MatchLabelsResult{ARI: stages.Optional(partition.AdjustedRand(referenceCodes, own.Codes))}
	sizes, levels := geometry.CountByCode(sharedCodes, len(own.Levels)), slices.Clone(reference.Levels)
	var rows []matchRow
	var sharedCount, agreeingCount int
	for group, match := range partition.CrossTabulate(referenceCodes, own.Codes).MatchGroups() {
		if match.Group < 0 {
			match.Group, levels = int32(len(levels)), append(levels, formatUnmatchedLabel(own.Levels[group], levels))
			r.UnmatchedCount++
		}
		rows = append(rows, matchRow{own.Levels[group], levels[match.Group], sizes[group], match.Overlap})
		sharedCount, agreeingCount = sharedCount+sizes[group], agreeingCount+match.Overlap
	}
	if sharedCount == 0 {
		return nil, stages.FitErrorf("no row has a label in both data and reference; apply the reference's model to these rows, and use the result as reference")
	}
	if r.Agreement = float64(agreeingCount) / float64(sharedCount); r.Agreement < minMatchAgreement {
		env.Warnf("fewer than %v%% of the rows agree with the reference after matching, so equal labels do not denote the same groups", 100*minMatchAgreement)
	}
	env.Rests("agreement", agreeingCount, sharedCount-agreeingCount)
	env.Rests("ari", agreeingCount, sharedCount-agreeingCount) // with the group sizes, it determines the disagreeing rows
	own.Levels = analysis.Map(rows, func(row matchRow) string { return row.To })
	r.Labels, r.Matches = s.Data.With(own.WithLevels(levels)), analysis.BuildTable(rows, "from to n agreeing")
	return r, nil
}

func formatUnmatchedLabel(label string, existing []string) string {
	for label = "unmatched " + label; slices.Contains(existing, label); {
		label = "unmatched " + label
	}
	return label
}

// locateReferenceRows returns the index in the reference of each row of data, or -1.
func (s *MatchLabels) locateReferenceRows() ([]int32, error) {
	if s.Data.Subject == nil || s.Reference.Subject == nil {
		return s.Data.Locate(&s.Reference.Rows), nil
	}
	if _, hasDuplicates := s.Reference.FindDuplicateSubject(); !hasDuplicates {
		return s.Data.LocateSubjects(&s.Reference.Rows), nil
	}
	indices := s.Data.Locate(&s.Reference.Rows)
	for i, index := range indices {
		if index >= 0 && s.Data.Subject.At(i).Text != s.Reference.Subject.At(int(index)).Text {
			return nil, errUnmatchableRows
		}
	}
	return indices, nil
}

// Present implements [stages.Presenter].
func (s *MatchLabels) Present(*MatchLabelsResult) figure.Section {
	return figure.Section{
		Method:    figure.Textf("The groups were matched one-to-one with those of a reference, so as to maximize the number of rows that agree."),
		Citations: []string{"Kuhn HW. The Hungarian method for the assignment problem. Naval Research Logistics Quarterly 1955;2:83–97."},
	}
}
