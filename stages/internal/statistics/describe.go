package statistics

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/phenoloom/phenoloom/internal/hypothesis"
	"github.com/phenoloom/phenoloom/internal/suggest"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// DescribeStage builds a table of baseline characteristics.
var DescribeStage = stages.Define(stages.Info{
	Name: "describe", Version: 2, TestsHypotheses: true,
	Summary: "Summarizes columns overall and by group, and tests the differences: a paper's Table 1.",
}, (*Describe).Run)

// Describe is the describe stage.
type Describe struct {
	analysis.Subjects
	Population *data.Table    `key:"population" doc:"The source population of the subjects, summarized in an additional column. It is not included in any test." optional:"true"`
	Columns    stages.Columns `key:"columns" doc:"The columns to describe." default:"*"`
	By         stages.Columns `key:"by" doc:"The columns whose values define the groups." optional:"true"`
	Cohorts
	Ordering
	Summary    stages.PerColumn[string] `key:"summary" doc:"How to summarize a numeric column. The default follows from its test, or else is the median." optional:"true" oneof:"median mean count"`
	Test       stages.PerColumn[string] `key:"test" doc:"The test, if it should not follow from the summary. A single value applies to every compatible column." optional:"true" oneof:"anova welch kruskal wilcoxon chisq fisher none"`
	Reference  string                   `key:"reference" doc:"A group against which each of the others is also tested." optional:"true"`
	Rest       bool                     `key:"rest" doc:"Also test each group against all the others together." default:"false"`
	Correction hypothesis.Correction    `key:"correction" doc:"The correction for multiple testing." default:"none" oneof:"none bh holm bonferroni"`
	Continuity bool                     `key:"continuity" doc:"Correct 2 × 2 chi-squared tests and approximate Wilcoxon tests for continuity, as R does." default:"true"`
}

// DescribeResult holds the outputs and metrics of the describe stage.
type DescribeResult struct {
	Summary    *data.Table `key:"summary" doc:"Each column, or each of its levels, overall (with no group) and in each group." aggregate:"true" columns:"cohort variable level group summary n missing count percent mean sd median q1 q3 p5 p95"`
	Tests      *data.Table `key:"tests" doc:"The test of each column across all groups." aggregate:"true" columns:"cohort variable test statistic df df2 p p_adjusted"`
	Contrasts  *data.Table `key:"contrasts" doc:"The test of each group against the reference or the rest." aggregate:"true" columns:"cohort variable group test statistic df df2 p p_adjusted"`
	Population *data.Table `key:"population" doc:"The summary of the population." aggregate:"true" columns:"cohort variable level group summary n missing count percent mean sd median q1 q3 p5 p95"`
	SMD        *data.Table `key:"smd" doc:"The standardized mean difference of each column between each pair of groups, and with no group, its mean magnitude." aggregate:"true" columns:"cohort variable group reference smd n reference_n"`

	N          int                 `key:"n" doc:"The rows described."`
	Incomplete int                 `key:"incomplete" doc:"The rows dropped for a missing group."`
	Groups     int                 `key:"groups" doc:"The number of groups." uncounted:"true"`
	P          map[string]*float64 `key:"p" doc:"The p-value of each column across all groups of the primary cohort, after any correction."`
}

// Check implements [stages.Checker].
func (s *Describe) Check(c *stages.Check) {
	s.CheckRows(c)
	s.checkCohorts(c, s.By)
	analysis.RejectSubjectColumn(c, "by", "columns")
	switch {
	case s.Reference != "" && s.Rest:
		c.Errorf("rest", "reference and rest are mutually exclusive; remove one")
	case (s.Reference != "" || s.Rest) && len(s.By) == 0:
		c.Errorf("", "reference and rest require groups; set by")
	}
	s.checkPopulation(c)
	checkColumnsListed(c, "summary", slices.Sorted(maps.Keys(s.Summary.By)), s.Columns)
	checkColumnsListed(c, "test", slices.Sorted(maps.Keys(s.Test.By)), s.Columns)
}

// checkColumnsListed reports the names, set under the parameter key, that are not in columns.
func checkColumnsListed(c *stages.Check, key string, names []string, columns stages.Columns) {
	for _, name := range names {
		if !slices.Contains(columns, name) && !c.Input("data").IsOpen {
			c.Report(stages.Diagnostic{
				Key: key, Token: name, Hint: suggest.FormatHint(name, columns),
				Message: fmt.Sprintf("%s names %q, which is not among columns", key, name),
			})
		}
	}
}

// Random implements [stages.Randomizer]. Fisher's test of a large table is simulated.
func (s *Describe) Random() bool { return len(s.By) > 0 }

// Run summarizes and tests each column.
func (s *Describe) Run(env *stages.Env) (*DescribeResult, error) {
	c, err := s.SelectCompleteCases(env, s.groupingColumns(s.By)...)
	if err != nil {
		return nil, err
	}
	g, err := s.buildOrderedGrid(env, &s.Cohorts, c.Table, s.By)
	if err != nil {
		return nil, err
	}
	variables, err := s.resolveVariables(g)
	if err != nil {
		return nil, err
	}
	r := &DescribeResult{N: c.N, Incomplete: c.Incomplete, Groups: len(g.groups)}
	if r.Population, err = s.describePopulation(env); err != nil {
		return nil, err
	}
	if r.Summary, err = s.buildSummaryTable(env, g, variables); err != nil || len(s.By) == 0 {
		return r, err
	}
	r.SMD = analysis.BuildTable(computeSMDs(analysis.ReadRows[summaryRow](r.Summary)), "cohort variable group reference smd n reference_n")
	return r, s.runTests(env, g, variables, r)
}

// The values of the summary parameter.
const (
	summaryMedian = "median"
	summaryMean   = "mean"
	summaryCount  = "count"
)

// summaryByTest holds the default summary for each test.
var summaryByTest = map[string]string{
	"anova": summaryMean, "welch": summaryMean, "kruskal": summaryMedian, "wilcoxon": summaryMedian, "chisq": summaryCount, "fisher": summaryCount,
}

// variable is a column with its summary and test. It has either values or levels.
type variable struct {
	name, summary string
	test          string // empty to follow the summary
	values        []float64
	category
}

func (s *Describe) resolveVariables(g *grid) ([]*variable, error) {
	var variables []*variable
	for _, name := range s.describedColumns() {
		v, err := s.resolveVariable(g.Table, name)
		if err != nil {
			return nil, err
		}
		variables = append(variables, v)
	}
	if variables == nil {
		return nil, errors.New("there is no column to describe other than those in by and cohort; list some under columns")
	}
	return variables, nil
}

// resolveVariable determines a column's summary and test. Per-column settings take precedence,
// then the column's type, then the settings for all columns.
func (s *Describe) resolveVariable(t *data.Table, name string) (v *variable, err error) {
	column := t.Column(name)
	v = &variable{name: name, test: s.Test.Get(name), summary: cmp.Or(s.Summary.By[name], summaryByTest[s.Test.By[name]])}
	switch {
	case v.summary != "":
	case column.Kind.IsDictionaryEncoded() || isBinary(column):
		v.summary = summaryCount
	case s.Summary.All == "" && summaryByTest[v.test] == summaryMean:
		v.summary = summaryMean
	default:
		v.summary = cmp.Or(s.Summary.All, summaryMedian)
	}
	if testSummary, ok := summaryByTest[v.test]; ok && (testSummary == summaryCount) != (v.summary == summaryCount) {
		if s.Test.By[name] != "" {
			return nil, fmt.Errorf("test %s is incompatible with summary %s of column %q; change its test or its summary", v.test, v.summary, name)
		}
		v.test = ""
	}
	if v.summary == summaryCount {
		v.category, err = newCategory(column)
	} else {
		v.values, err = readMeasurements(t, name)
	}
	return v, err
}
