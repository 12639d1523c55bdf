package clusters

import (
	"errors"
	"slices"

	"github.com/phenoloom/phenoloom/internal/evidence"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
)

// DiscriminantStage is the discriminant stage.
var DiscriminantStage = stages.Define(stages.Info{
	Name: "discriminant", Version: 1, AssignsLabels: true,
	Summary: "Fits a shareable classifier that reproduces existing groups from raw columns.",
}, (*Discriminant).Run)

// Discriminant holds the inputs and parameters of the discriminant stage.
type Discriminant struct {
	Data    *data.Table     `key:"data" doc:"One row per subject, with raw values and the groups. Missing values are allowed."`
	Columns stages.Features `key:"columns" doc:"The features, from which by is omitted." default:"*"`
	By      stages.Column   `key:"by" doc:"The column of groups. A group of fewer than 10 subjects is never assigned." default:"cluster"`
	stages.OutcomeAllowlist
}

// DiscriminantResult holds the outputs and metrics of the discriminant stage.
type DiscriminantResult struct {
	Groups *data.Table `key:"groups" doc:"The group that the classifier assigns to each subject." rows:"data" columns:"cluster probability"`
	Model  *Classifier `key:"model" doc:"The classifier, with which apply assigns another cohort from its raw columns."`

	Agreement float64 `key:"agreement" doc:"The fraction of the subjects with a group to whom model gives the same group."`
}

func (s *Discriminant) listFeatures() []string {
	return slices.DeleteFunc(slices.Clone(s.Columns), func(name string) bool { return name == string(s.By) })
}

// Check implements [stages.Checker]. The model requires the features, but not the groups.
func (s *Discriminant) Check(c *stages.Check) {
	model := c.Output("model")
	for _, name := range s.listFeatures() {
		column, _ := c.Input("data").FindColumn(name)
		column.Name = name
		model.RequiredColumns = append(model.RequiredColumns, column)
	}
}

// Run fits the classifier.
func (s *Discriminant) Run(env *stages.Env) (*DiscriminantResult, error) {
	classifier, features, err := newClassifier(env, s.Data, s.listFeatures())
	if err != nil {
		return nil, err
	}
	groups := s.Data.Column(string(s.By)).AsCategory()
	model, labels, err := evidence.FitDiscriminant(env.Workers, features, groups.Codes)
	if errors.Is(err, evidence.ErrTooFewRows) {
		return nil, stages.FitErrorf("fewer than two groups in %q have %v subjects", s.By, float64(evidence.MinSupport))
	} else if err != nil {
		return nil, err
	}
	classifier.Model = *model
	for _, label := range labels {
		classifier.Labels = append(classifier.Labels, groups.Levels[label])
	}
	r := &DiscriminantResult{Model: classifier}
	r.Groups, r.Agreement, err = classifier.measureAgreement(env, s.Data, groups)
	return r, err
}

// Present implements [stages.Presenter].
func (*Discriminant) Present(r *DiscriminantResult) figure.Section {
	return figure.Section{
		Method: figure.Textf("A classifier was fitted to the groups by linear discriminant analysis of the transformed continuous features "+
			"and naive Bayes on the categorical ones. Its agreement with the training labels was %.2f.", r.Agreement),
	}
}
