package runner

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/engine/internal/artifact"
	"github.com/phenoloom/phenoloom/engine/internal/plan"
	"github.com/phenoloom/phenoloom/internal/parallel"
	"github.com/phenoloom/phenoloom/stages/data"
)

// markDelayedFirstRows adds look-ahead to the columns that come from each subject's first row, if an earlier
// step dropped rows before it. Only the data can tell: a filter on sex drops none, and one on a drug does.
func (e *execution) markDelayedFirstRows() error {
	rules := e.Check.Cohort
	if rules.FirstRowOrder == "" {
		return nil
	}
	value := e.Input("data").Values[0]
	current := value.Parts[value.BasePart]
	if !e.r.getArtifact(current).Column(rules.FirstRowOrder).IsStored() {
		return nil
	}
	ordered, origin := e.r.findUnfilteredTables(current, rules.FirstRowOrder)
	if a := e.r.getArtifact(origin); !a.HasDuplicateSubjects || a.RowCount == e.r.getArtifact(current).RowCount {
		return nil
	}
	parts := []plan.Part{current, ordered, origin}
	identity := [][]byte{artifact.MustEncode(e.r.describeTables(parts, rules.FirstRowOrder)), artifact.MustEncode(rules.FirstRowLimit)}
	until, err := memoize(e, "first row time", identity, func(session *artifact.Session) (float64, error) {
		return e.r.findLatestFirstRow(session, parts, rules.FirstRowOrder, rules.FirstRowLimit)
	})
	if err != nil || until <= 0 {
		return err
	}
	output, lookAhead := e.Check.Output(e.Step.Definition.Outputs[0].Key), data.NewLookAheadLineage(until)
	output.Selection = output.Selection.Merge(lookAhead)
	for i, column := range output.Columns {
		if slices.Contains(rules.FirstRowColumns, column.Name) {
			output.Columns[i].Lineage = column.Merge(lookAhead)
		}
	}
	return nil
}

// findUnfilteredTables returns the earliest ancestor of part with rows of the same origin, and the earliest with the same order column.
func (r *runner) findUnfilteredTables(part plan.Part, order string) (ordered, origin plan.Part) {
	ordered, origin = part, part
	for {
		parents := r.listParents(origin)
		i := slices.IndexFunc(parents, func(parent plan.Part) bool {
			return r.getSchema(parent).Origin == r.getSchema(part).Origin && r.getArtifact(parent).IsTable()
		})
		if i < 0 {
			return ordered, origin
		}
		child, parent := r.getArtifact(origin), r.getArtifact(parents[i])
		isReplaced := child.RowCount == parent.RowCount && child.Column(order).Digest != parent.Column(order).Digest
		if ordered == origin && parent.Column(order).IsStored() && !isReplaced {
			ordered = parents[i]
		}
		origin = parents[i]
	}
}

// subjectRows summarizes the rows of one subject.
type subjectRows struct {
	count     int
	firstTime float64
}

// findLatestFirstRow returns the latest first time, up to limit, among the subjects who may have lost an earlier row, or 0.
// parts holds the table and the results of [runner.findUnfilteredTables]. A date counts in days from the subject's unfiltered first row.
func (r *runner) findLatestFirstRow(session *artifact.Session, parts []plan.Part, order string, limit *float64) (latest float64, _ error) {
	var summaries [3]map[string]subjectRows
	isTemporal := false
	for i, part := range parts {
		t, err := session.LoadTable(r.getArtifact(part), []string{order})
		if err != nil {
			return 0, err
		}
		if summaries[i], err = summarizeSubjectRows(t, order); err != nil {
			return 0, err
		}
		isTemporal = isTemporal || i == 0 && t.Column(order).Kind.IsTemporal()
	}
	for id, current := range summaries[0] {
		ordered, origin, time := summaries[1][id], summaries[2][id], current.firstTime
		isDelayed := time > ordered.firstTime || ordered.count < origin.count
		if isTemporal {
			time -= ordered.firstTime
		}
		if isDelayed && !math.IsInf(time, 1) && (limit == nil || time <= *limit) {
			latest = max(latest, time)
		}
	}
	return latest, nil
}

// summarizeSubjectRows returns the summary of each subject of t. firstTime is +Inf if the subject has no numeric order.
func summarizeSubjectRows(t *data.Table, order string) (map[string]subjectRows, error) {
	byCode := slices.Repeat([]subjectRows{{firstTime: math.Inf(1)}}, len(t.Subject.Levels))
	err := t.Scan(parallel.Workers{}, data.BatchRows, func(_ int, batch *data.Table) error {
		times := batch.Column(order)
		for row, code := range batch.Subject.Codes {
			if byCode[code].count++; times != nil && times.Values != nil && times.Values[row] < byCode[code].firstTime {
				byCode[code].firstTime = times.Values[row]
			}
		}
		return nil
	})
	byID := make(map[string]subjectRows, len(byCode))
	for code, summary := range byCode {
		byID[t.Subject.Levels[code]] = summary
	}
	return byID, err
}
