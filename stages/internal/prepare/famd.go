package prepare

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/phenoloom/phenoloom/internal/design"
	"github.com/phenoloom/phenoloom/internal/famd"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
)

// FAMDStage is the famd stage.
var FAMDStage = stages.Define(stages.Info{
	Name: "famd", Version: 1, Summary: "Finds the principal axes of mixed numeric and categorical data, with their eigenvalues.",
}, (*FAMD).Run)

// FAMD holds the inputs and parameters of the famd stage.
type FAMD struct {
	Data       *data.Table     `key:"data" doc:"The rows, in their original units and without missing values."`
	Columns    stages.Features `key:"columns" doc:"The numbers and categories to analyze." default:"*"`
	Dimensions int             `key:"dimensions" doc:"The maximum number of axes with coordinates; scree lists all axes." default:"5" min:"1" max:"1000"`
	stages.OutcomeAllowlist
}

// FAMDResult holds the outputs and metrics of the famd stage.
type FAMDResult struct {
	Coordinates   *data.Table  `key:"coordinates" doc:"Each row's coordinates, famd1 and so on." rows:"data"`
	Scree         *data.Table  `key:"scree" doc:"The eigenvalue of each axis, and its fraction of the total." aggregate:"true" columns:"axis eigenvalue share cumulative" uncounted:"axis"`
	Contributions *data.Table  `key:"contributions" doc:"The fraction of each axis's variance that is due to each column." aggregate:"true" columns:"column axis share" uncounted:"axis"`
	Model         *FactorModel `key:"model" doc:"Projects another cohort on the same axes, through apply." aggregate:"true"`

	Inertia   int     `key:"inertia" doc:"The sum of the eigenvalues: one per number, and one less than its levels per category." uncounted:"true"`
	Explained float64 `key:"explained" doc:"The fraction of the inertia on the axes that have coordinates."`
}

// FactorModel is the model of the famd stage.
type FactorModel struct {
	Variables []Variable `json:"variables"`
	Axes      *famd.Axes `json:"axes"`
}

const maxFactorTerms = 2000

func formatAxisName(k int) string { return "famd" + strconv.Itoa(k+1) }

// Check implements [stages.Checker].
func (s *FAMD) Check(c *stages.Check) {
	for k := range s.Dimensions {
		c.Emit("coordinates", formatAxisName(k))
	}
}

// Run fits the axes.
func (s *FAMD) Run(env *stages.Env) (*FAMDResult, error) {
	model, inertia, err := s.selectVariables(env)
	if err != nil {
		return nil, err
	}
	terms, err := model.buildTerms(env, s.Data)
	if err != nil {
		return nil, err
	}
	if model.Axes, err = famd.Fit(env.Workers, terms); err != nil {
		return nil, err
	}
	r := &FAMDResult{Model: model, Inertia: inertia, Scree: buildScreeTable(model.Axes.Eigenvalues[:inertia])}
	model.Axes.Truncate(min(s.Dimensions, inertia))
	r.Explained, r.Contributions = num.Sum(model.Axes.Eigenvalues)/float64(inertia), model.buildContributionTable()
	r.Coordinates, err = model.project(env, s.Data, terms)
	return r, err
}

// selectVariables returns a model of the non-constant columns, and their total inertia.
func (s *FAMD) selectVariables(env *stages.Env) (model *FactorModel, inertia int, err error) {
	model = new(FactorModel)
	var constant []string
	for _, name := range s.Columns {
		column, err := newSample(s.Data, name)
		if err != nil {
			return nil, 0, err
		}
		if len(column.observed) > 0 && slices.Min(column.observed) == slices.Max(column.observed) {
			constant = append(constant, name)
			continue
		}
		model.Variables, inertia = append(model.Variables, column.Variable), inertia+max(len(column.Levels)-1, 1)
	}
	if len(constant) > 0 {
		env.Warnf("dropped constant columns: %s", formatNames(constant))
	}
	switch {
	case inertia == 0 || s.Data.Len == 0:
		return nil, 0, stages.FitErrorf("all columns are constant, so there are no axes")
	case inertia > maxFactorTerms:
		return nil, 0, fmt.Errorf("the columns and their levels produce %d terms, but the maximum is %d; use fewer columns", inertia, maxFactorTerms)
	}
	return model, inertia, nil
}

func buildScreeTable(eigenvalues []float64) *data.Table {
	n := len(eigenvalues)
	axes, fractions, cumulative := make([]int, n), make([]float64, n), make([]float64, n)
	for k, value := range eigenvalues {
		axes[k], fractions[k], cumulative[k] = k+1, value/float64(n), num.Sum(eigenvalues[:k+1])/float64(n)
	}
	return data.NewTable(data.Integers("axis", axes), data.Numbers("eigenvalue", eigenvalues),
		data.Numbers("share", fractions), data.Numbers("cumulative", cumulative))
}

// TypeName implements [data.Value].
func (*FactorModel) TypeName() string { return "factor model" }

// IsShareable implements [stages.ShareableModel].
func (*FactorModel) IsShareable() bool { return true }

// Apply implements [stages.Model].
func (m *FactorModel) Apply(env *stages.Env, t *data.Table) (*data.Table, error) {
	terms, err := m.buildTerms(env, t)
	if err != nil {
		return nil, err
	}
	return m.project(env, t, terms)
}

func (m *FactorModel) buildTerms(env *stages.Env, t *data.Table) ([]design.Term, error) {
	var terms []design.Term
	for _, v := range m.Variables {
		if err := t.RequireComplete(v.Name); err != nil {
			return nil, err
		}
		values, unseen, err := v.readValues(t)
		if err != nil {
			return nil, err
		}
		v.warnUnseenLevels(env, unseen, t.Len)
		terms = append(terms, design.ExpandTerms(values, len(v.Levels))...)
	}
	return terms, nil
}

func (m *FactorModel) project(env *stages.Env, t *data.Table, terms []design.Term) (*data.Table, error) {
	coordinates, err := m.Axes.Project(env.Workers, terms)
	projected := t.With()
	for k, values := range coordinates {
		projected.Columns = append(projected.Columns, data.Numbers(formatAxisName(k), values))
	}
	return projected, err
}

func (m *FactorModel) buildContributionTable() *data.Table {
	var names []string
	var axes []int
	var fractions []float64
	for k, byTerm := range m.Axes.Contributions {
		for _, v := range m.Variables {
			terms := max(len(v.Levels), 1)
			names, axes, fractions = append(names, v.Name), append(axes, k+1), append(fractions, num.Sum(byTerm[:terms]))
			byTerm = byTerm[terms:]
		}
	}
	return data.NewTable(data.Texts("column", names), data.Integers("axis", axes), data.Numbers("share", fractions))
}

// Present implements [stages.Presenter].
func (s *FAMD) Present(r *FAMDResult) figure.Section {
	return figure.Section{
		Method: figure.NewText("The spectrum of the numeric and categorical variables was examined by factor analysis of mixed data."),
		Citations: []string{"Bécue-Bertaut M, Pagès J. Multiple factor analysis and clustering of a mixture of quantitative, " +
			"categorical and frequency data. Comput Stat Data Anal 2008;52:3255–3268."},
		Figures: []figure.Figure{{
			Name: "scree-plot", Title: "Factor analysis of mixed data",
			Caption: figure.NewText("The fraction of the variance on each axis. An elbow suggests the dimensionality of the data."),
			Panels: []figure.Panel{{
				X: figure.Axis{Label: "Axis", IntegerTicks: true}, Y: figure.Axis{Label: "Variance explained", Percent: true},
				Layers: []figure.Layer{figure.Curve{
					X: r.Scree.Column("axis").Values, Y: r.Scree.Column("share").Values, Style: figure.LineAndDots,
				}},
			}},
		}},
	}
}
