package clusters

import (
	"slices"

	"github.com/phenoloom/phenoloom/stages/figure"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// Present implements [stages.Presenter].
func (s *DecisionTree) Present(r *DecisionTreeResult) figure.Section {
	rules, groups := analysis.ReadRows[agreementRow](r.Rules), analysis.ReadRows[agreementRow](r.Groups)
	var total, agreeingCount int
	for _, group := range groups {
		total, agreeingCount = total+group.N, agreeingCount+group.Agreeing
	}
	return figure.Section{
		Findings: []figure.Text{figure.Textf("In cross-validation, a decision tree with %d leaves assigned %v of %v subjects to their own %s.",
			r.LeafCount, figure.FormatCountPercent(agreeingCount, total), figure.NewCount(total), s.By)},
		Method: figure.Textf("A classification tree of at most %d levels and at least %d subjects per leaf was grown by the Gini criterion, "+
			"and pruned by %d-fold cross-validation with the one-standard-error rule.", s.MaxDepth, s.MinLeafSize, s.FoldCount),
		Citations: []string{"Breiman L, Friedman JH, Olshen RA, Stone CJ. Classification and Regression Trees. Wadsworth; 1984."},
		Figures: []figure.Figure{{
			Name: "tree", Title: "Decision tree for " + string(s.By), Finding: true,
			Caption: figure.NewText("Each leaf shows its predicted group. A missing value takes the branch “no” unless the condition includes it."),
			Panels:  figure.NewSinglePanel(s.buildTreeNetwork(analysis.ReadRows[nodeRow](r.Nodes), rules)),
		}},
		Tables: []figure.Table{
			buildAgreementTable("rules", "Rules of the tree", rules, []string{"Rule", "Predicted", "n", "In that group"},
				func(row agreementRow) []string { return []string{row.Rule, row.Predicted} }),
			buildAgreementTable("groups", "Cross-validated agreement by group", groups, []string{"Group", "n", "Assigned to it"},
				func(row agreementRow) []string { return []string{row.Group} }),
		},
	}
}

func buildAgreementTable(name, title string, rows []agreementRow, header []string, getLabels func(agreementRow) []string) figure.Table {
	table := figure.Table{Name: name, Title: title, Header: analysis.Map(header, figure.NewText)}
	sizes := analysis.Map(rows, func(row agreementRow) int { return row.N })
	for i, row := range rows {
		table.Rows = append(table.Rows, append(analysis.Map(getLabels(row), figure.NewText),
			figure.Textf("%v", figure.NewCountInPartition(sizes, i)), figure.FormatCountPercent(row.Agreeing, row.N)))
	}
	return table
}

func (s *DecisionTree) buildTreeNetwork(nodes []nodeRow, rules analysis.Rows[agreementRow]) figure.Network {
	network := figure.Network{Tree: true}
	coloring := figure.Coloring{Name: string(s.By), Levels: rules.Distinct(func(rule agreementRow) string { return rule.Predicted })}
	slices.Sort(coloring.Levels)
	for i, node := range nodes {
		label, group := figure.NewText(node.Condition), -1
		if node.Leaf > 0 {
			predicted := rules[node.Leaf-1].Predicted
			label, group = figure.Textf("%s %s", s.By, predicted), slices.Index(coloring.Levels, predicted)
		}
		network.Nodes, coloring.Group = append(network.Nodes, figure.Node{Label: label}), append(coloring.Group, int32(group))
		if node.Parent > 0 {
			link := figure.Link{From: node.Parent - 1, To: i, Label: "no"}
			if node.Node == node.Parent+1 {
				link.Label = "yes"
			}
			network.Links = append(network.Links, link)
		}
	}
	network.Colorings = []figure.Coloring{coloring}
	return network
}
