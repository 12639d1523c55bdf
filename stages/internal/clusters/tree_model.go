package clusters

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/phenoloom/phenoloom/internal/cart"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// TreeModel is the model of the decision-tree stage.
type TreeModel struct {
	Features []geometry.Feature `json:"features"`
	Classes  []string           `json:"classes"`
	Root     *cart.Node         `json:"root"`
	// IsAggregate is set if every leaf, named level and named class has at least minShareableCount subjects.
	IsAggregate bool `json:"aggregate"`
}

// TypeName implements [data.Value].
func (*TreeModel) TypeName() string { return "decision tree" }

// IsShareable implements [stages.ShareableModel].
func (m *TreeModel) IsShareable() bool { return m.IsAggregate }

// Apply implements [stages.Model].
func (m *TreeModel) Apply(env *stages.Env, t *data.Table) (*data.Table, error) {
	columns, err := m.readColumns(env, t)
	if err != nil {
		return nil, err
	}
	return m.predict(&t.Rows, columns), nil
}

// readColumns returns the features of t. A level that the model does not name gets the index -1, which fails every equality test.
func (m *TreeModel) readColumns(env *stages.Env, t *data.Table) ([]cart.Column, error) {
	columns := make([]cart.Column, len(m.Features))
	for j, f := range m.Features {
		values, unknownCount, err := readIncompleteFeature(t, f.Name, f.Levels, -1)
		if err != nil {
			return nil, err
		}
		if unknownCount > 0 && unknownCount == t.Len-t.Column(f.Name).CountMissing() {
			env.Warnf("no value of %q is a level that the tree tests; check that both cohorts use the same labels", f.Name)
		}
		columns[j] = cart.Column{Values: values, IsCategorical: len(f.Levels) > 0}
	}
	return columns, nil
}

func (m *TreeModel) predict(rows *data.Rows, columns []cart.Column) *data.Table {
	leaves := m.Root.ListLeaves()
	classes, leafIndices := make([]int32, rows.Len), make([]int32, rows.Len)
	for row := range classes {
		leaf := m.Root.FindLeaf(columns, int32(row))
		classes[row], leafIndices[row] = leaf.Class, int32(slices.Index(leaves, leaf))
	}
	return rows.With(data.Categories("predicted", classes, m.Classes), geometry.NewNumberedCategory("leaf", leafIndices, len(leaves)))
}

// removeUnusedLabels drops the features and levels that no split tests and the classes that no leaf predicts,
// since a rare label could identify a subject. classSizes holds the subjects of each class.
func (m *TreeModel) removeUnusedLabels(classSizes []int) {
	var usedClasses []int32
	for _, leaf := range m.Root.ListLeaves() {
		usedClasses = append(usedClasses, leaf.Class)
		m.IsAggregate = m.IsAggregate && classSizes[leaf.Class] >= minShareableCount
	}
	slices.Sort(usedClasses)
	usedClasses = slices.Compact(usedClasses)
	var features []geometry.Feature
	for pending := []*cart.Node{m.Root}; len(pending) > 0; pending = pending[1:] {
		node := pending[0]
		if node.Class = int32(slices.Index(usedClasses, node.Class)); node.Split == nil {
			continue
		}
		// Each split gets a feature of its own, with only the level that it tests.
		feature := m.Features[node.Split.Feature]
		if len(feature.Levels) > 0 {
			feature.Levels, node.Split.Value = []string{feature.Levels[int(node.Split.Value)]}, 0
		}
		node.Split.Feature, features = len(features), append(features, feature)
		pending = append(pending, node.Yes, node.No)
	}
	m.Features, m.Classes = features, analysis.Map(usedClasses, func(class int32) string { return m.Classes[class] })
}

// nodeRow is a row of the nodes table. Nodes and leaves are numbered from 1, and 0 means none.
type nodeRow struct {
	Node, Parent, Leaf int
	Condition          string
}

// describeNodes returns the nodes in depth-first order, and the rule of each leaf.
func (m *TreeModel) describeNodes() (nodes []nodeRow, rules []agreementRow) {
	var visitNode func(node *cart.Node, parent int, conditions []string)
	visitNode = func(node *cart.Node, parent int, conditions []string) {
		number := len(nodes) + 1
		if node.Split == nil {
			rules = append(rules, agreementRow{Leaf: strconv.Itoa(len(rules) + 1), Rule: strings.Join(conditions, " and "), Predicted: m.Classes[node.Class]})
			nodes = append(nodes, nodeRow{Node: number, Parent: parent, Leaf: len(rules)})
			return
		}
		nodes = append(nodes, nodeRow{Node: number, Parent: parent, Condition: m.formatCondition(node.Split, true)})
		visitNode(node.Yes, number, append(conditions, m.formatCondition(node.Split, true)))
		visitNode(node.No, number, append(conditions, m.formatCondition(node.Split, false)))
	}
	visitNode(m.Root, 0, nil)
	return nodes, rules
}

// formatCondition describes the rows that take one branch of a split.
func (m *TreeModel) formatCondition(split *cart.Split, isYes bool) string {
	feature := m.Features[split.Feature]
	value, operator, negation := strconv.FormatFloat(split.Value, 'f', -1, 64), "<", "≥"
	if len(feature.Levels) > 0 {
		value, operator, negation = feature.Levels[int(split.Value)], "=", "≠"
	}
	if !isYes {
		operator = negation
	}
	if isYes == split.MissingIsYes {
		value += " (or missing)"
	}
	return fmt.Sprintf("%s %s %s", feature.Name, operator, value)
}
