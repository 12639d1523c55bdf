package report

import (
	"cmp"
	"slices"
)

// findInclusionIndex returns the index in IncludedSteps of step or of its parent, or -1.
func (s *Study) findInclusionIndex(step *Step) int {
	return slices.IndexFunc(s.IncludedSteps, func(name string) bool { return name == step.Name || name == step.Parent })
}

// demoteExcludedSteps moves the results of steps that IncludedSteps omits to the appendix. Cohort flows and verdicts are always kept.
func (s *Study) demoteExcludedSteps() {
	for _, step := range s.Steps {
		if len(s.IncludedSteps) > 0 && s.findInclusionIndex(step) < 0 {
			for _, v := range step.Views {
				v.IsPrimary = v.IsPrimary && (v.Flow != nil || v.Verdict != "")
			}
		}
	}
}

// sortByInclusion returns the steps that IncludedSteps omits in topological order, followed by the others in its order.
func (s *Study) sortByInclusion() []*Step {
	return slices.SortedStableFunc(slices.Values(s.Steps), func(a, b *Step) int {
		return cmp.Compare(s.findInclusionIndex(a), s.findInclusionIndex(b))
	})
}
