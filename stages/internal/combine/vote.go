// Package combine holds the reducers that merge the imputations of one analysis: vote and pool.
package combine

import (
	"fmt"
	"slices"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
)

// VoteStage is the reducer vote.
var VoteStage = stages.Define(stages.Info{
	Name: "vote", Version: 1, Summary: "Assigns each row its most frequent label over the points of a sweep.",
}, (*Vote).Run)

// Vote holds the inputs and parameters of the vote stage.
type Vote struct {
	From   *stages.Points `key:"from" doc:"The same rows at each point, labeled by one fit."`
	Column stages.Column  `key:"column" doc:"The label." of:"from" default:"cluster"`
	Ties   string         `key:"ties" doc:"How to resolve tied labels: first takes the label from the earliest point, and missing assigns none." default:"first" oneof:"first missing"`
}

// VoteResult holds the outputs and metrics of the vote stage.
type VoteResult struct {
	Votes *data.Table `key:"votes" doc:"Each row's label under the column's name, its proportion of the votes as agreement, and whether it tied." rows:"from"`

	Points    int      `key:"points" doc:"The points that voted." uncounted:"true"`
	Unanimous int      `key:"unanimous" doc:"The rows with the same label at every point."`
	Tied      int      `key:"tied" doc:"The rows whose label tied with another."`
	Agreement *float64 `key:"agreement" doc:"The mean proportion of votes for a row's label."`
}

// Check implements [stages.Checker].
func (s *Vote) Check(c *stages.Check) {
	in := c.Input("from")
	label, _ := in.FindColumn(string(s.Column))
	if label.Fit == data.MultipleFits {
		c.Report(stages.Diagnostic{
			Key:     "from",
			Message: fmt.Sprintf("the labels in %q come from a different fit at each point, and labels are not comparable between fits", s.Column),
			Hint:    "fit once, and vote on apply steps that take that model; to compare fits, use consensus",
		})
	}
	if in.HasMixedOrigins {
		if in.Subject == "" || in.HasDuplicateSubjects {
			c.Errorf("from", "the points of from have different rows, which can be matched only with one row per subject; list under over only the axes that preserve the rows")
		}
		c.Output("votes").Origin = c.Task
	}
	c.EmitSchemas("votes", label)
	c.Emit("votes", "agreement", "tied")
}

// requireAllFitted rejects a sweep with a fit failure, because the remaining points would be a biased sample.
func requireAllFitted(points *stages.Points) error {
	if i := slices.Index(points.Tables, nil); i >= 0 {
		return fmt.Errorf("every point of from is required, and point %d could not be fitted: %s", i+1, points.Reasons[i])
	}
	return nil
}

// Run counts the votes.
func (s *Vote) Run(env *stages.Env) (*VoteResult, error) {
	labelColumns, err := s.alignLabelColumns()
	if err != nil {
		return nil, err
	}
	rows, m := &s.From.Tables[0].Rows, len(labelColumns)
	winners, agreement, tied := make([]data.Scalar, rows.Len), make([]float64, rows.Len), make([]bool, rows.Len)
	err = env.Workers.For(rows.Len, 1024, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			var votes int
			winners[i], votes, tied[i] = countVotes(labelColumns, i)
			if agreement[i] = float64(votes) / float64(m); tied[i] && s.Ties == "missing" {
				winners[i] = data.MissingScalar(winners[i].Kind)
			}
		}
	})
	r := &VoteResult{
		Votes:  rows.With(buildLabelColumn(labelColumns, winners), data.Numbers("agreement", agreement), data.Booleans("tied", tied)),
		Points: m, Agreement: stages.Optional(num.Mean(agreement)),
	}
	for i := range rows.Len {
		if tied[i] {
			r.Tied++
		} else if agreement[i] == 1 {
			r.Unanimous++
		}
	}
	if r.Tied > 0 {
		resolution := map[string]string{"first": "each has the label of its earliest point", "missing": "their label is missing"}[s.Ties]
		env.Warnf("labels tie in %d of %d rows; %s", r.Tied, rows.Len, resolution)
	}
	return r, err
}

// alignLabelColumns returns the label column of each point, over the rows of the first.
func (s *Vote) alignLabelColumns() ([]*data.Column, error) {
	if err := requireAllFitted(s.From); err != nil {
		return nil, err
	}
	first := s.From.Tables[0]
	_, hasDuplicates := first.FindDuplicateSubject()
	labelColumns := make([]*data.Column, len(s.From.Tables))
	for k, t := range s.From.Tables {
		positions := first.Locate(&t.Rows)
		if first.Subject != nil && !hasDuplicates {
			positions = first.LocateSubjects(&t.Rows)
		}
		column := t.Column(string(s.Column))
		switch {
		case t.Len != first.Len || slices.Contains(positions, -1):
			return nil, fmt.Errorf("points 1 and %d of from have different rows; list under over only the axes that preserve the rows", k+1)
		case column == nil:
			return nil, fmt.Errorf("point %d has no column %q", k+1, s.Column)
		}
		labelColumns[k] = column.Take(positions)
	}
	return labelColumns, nil
}

// countVotes returns the most frequent label of row, or the earliest if several tie. Missing labels are ignored.
func countVotes(labelColumns []*data.Column, row int) (winner data.Scalar, votes int, tied bool) {
	winner = data.MissingScalar(labelColumns[0].Kind)
	for k, labelColumn := range labelColumns {
		label, n := labelColumn.At(row), 0
		for _, other := range labelColumns[k:] {
			if label.Equal(other.At(row)) {
				n++
			}
		}
		if n > votes {
			winner, votes, tied = label, n, false
		} else if n == votes && n > 0 {
			tied = true
		}
	}
	return winner, votes, tied
}

// buildLabelColumn returns winners as a column with the name, kind and level order of alignLabelColumns.
func buildLabelColumn(labelColumns []*data.Column, winners []data.Scalar) *data.Column {
	result := &data.Column{Name: labelColumns[0].Name, Kind: labelColumns[0].Kind}
	if !result.Kind.IsDictionaryEncoded() {
		result.Values = make([]float64, len(winners))
		for i, w := range winners {
			result.Values[i] = w.Value
		}
		return result
	}
	var levels column.Dictionary
	for _, labelColumn := range labelColumns {
		levels.AddAll(labelColumn.Levels)
	}
	result.Levels, result.Codes = levels.Levels, make([]int32, len(winners))
	for i, w := range winners {
		if result.Codes[i] = levels.Lookup(w.Text); w.IsMissing() {
			result.Codes[i] = -1
		}
	}
	return result
}

// Present implements [stages.Presenter].
func (s *Vote) Present(r *VoteResult) figure.Section {
	return figure.Section{Method: figure.Textf("Each row took its most frequent %s over %d imputations.", s.Column, r.Points)}
}
