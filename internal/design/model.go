package design

import (
	"slices"
	"strconv"
	"strings"
)

// A Model maps the values of variables to the columns of a design matrix, excluding the intercept.
// The value of a categorical variable is an index into its Levels.
type Model struct {
	Variables []Variable    `json:"variables"`
	Terms     [][]Component `json:"terms"`
}

// A Component is one variable of a term.
type Component struct {
	Variable int `json:"variable"`
	// HasAllLevels is set if the reference level also has an indicator.
	HasAllLevels bool `json:"all_levels,omitempty"`
}

// NewModel codes terms, which index the fitted variables. As in R, a categorical variable has
// treatment contrasts if an earlier term contains the rest of its term, and otherwise all its indicators.
func NewModel(variables []Variable, terms [][]int) *Model {
	m := &Model{Variables: variables}
	for i, term := range terms {
		var components []Component
		for j, variable := range term {
			margin := slices.Delete(slices.Clone(term), j, j+1)
			hasMargin := len(margin) == 0 || slices.ContainsFunc(terms[:i], func(earlier []int) bool { return isSubset(margin, earlier) })
			components = append(components, Component{variable, !hasMargin && variables[variable].Levels != nil})
		}
		m.Terms = append(m.Terms, components)
	}
	return m
}

func isSubset(subset, set []int) bool {
	return !slices.ContainsFunc(subset, func(v int) bool { return !slices.Contains(set, v) })
}

// ListVariables returns the indices of the variables of a term.
func (m *Model) ListVariables(term int) (variables []int) {
	for _, c := range m.Terms[term] {
		variables = append(variables, c.Variable)
	}
	return variables
}

// FormatTerm returns the label of a term, such as "cluster:treated".
func (m *Model) FormatTerm(term int) string {
	var names []string
	for _, c := range m.Terms[term] {
		names = append(names, m.Variables[c.Variable].Name)
	}
	return strings.Join(names, ":")
}

// CountColumns returns the number of columns of a term, or any larger number than MaxColumns if it exceeds that.
func (m *Model) CountColumns(term int) int {
	count := 1
	for _, c := range m.Terms[term] {
		count = min(count*len(m.formatComponentNames(c)), MaxColumns+1)
	}
	return count
}

// FindContainingColumns returns the columns of a term and of every interaction that contains it.
func (m *Model) FindContainingColumns(term int) (columns []int32) {
	first, variables := 0, m.ListVariables(term)
	for other := range m.Terms {
		end := first + m.CountColumns(other)
		if isSubset(variables, m.ListVariables(other)) {
			for j := first; j < end; j++ {
				columns = append(columns, int32(j))
			}
		}
		first = end
	}
	return columns
}

// FormatColumnNames returns the name of each column, such as "cluster=2:treated".
func (m *Model) FormatColumnNames() []string {
	return expandTerms(m, m.formatComponentNames, func(a, b string) string { return a + ":" + b })
}

// Expand returns the columns for the values of each variable. A column may alias its input.
func (m *Model) Expand(values [][]float64) [][]float64 {
	return expandTerms(m, func(c Component) [][]float64 { return m.expandComponent(c, values[c.Variable]) }, func(a, b []float64) []float64 {
		product := make([]float64, len(a))
		for i := range product {
			product[i] = a[i] * b[i]
		}
		return product
	})
}

// expandTerms returns the products of the components of each term, with the first component varying fastest.
func expandTerms[T any](m *Model, expand func(Component) []T, multiply func(a, b T) T) (columns []T) {
	for _, term := range m.Terms {
		products := expand(term[0])
		for _, c := range term[1:] {
			var crossed []T
			for _, b := range expand(c) {
				for _, a := range products {
					crossed = append(crossed, multiply(a, b))
				}
			}
			products = crossed
		}
		columns = append(columns, products...)
	}
	return columns
}

func (m *Model) formatComponentNames(c Component) (names []string) {
	v := m.Variables[c.Variable]
	switch {
	case v.Spline != nil:
		for j := range v.Spline.DF {
			names = append(names, v.Name+strconv.Itoa(j+1))
		}
	case v.Levels == nil:
		return []string{v.Name}
	}
	for level, label := range v.Levels {
		if c.HasAllLevels || level != v.Reference {
			names = append(names, FormatTermName(v.Name, label))
		}
	}
	return names
}

func (m *Model) expandComponent(c Component, values []float64) (columns [][]float64) {
	v := m.Variables[c.Variable]
	switch {
	case v.Spline != nil:
		return v.Spline.Expand(values)
	case v.Levels == nil:
		return [][]float64{values}
	}
	for level := range v.Levels {
		if c.HasAllLevels || level != v.Reference {
			columns = append(columns, Indicator(values, level))
		}
	}
	return columns
}
