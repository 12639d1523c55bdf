package combine

import "github.com/phenoloom/phenoloom/stages"

// checkLabelFits rejects estimates that depend on the group labels of a different fit at each point.
func checkLabelFits(c *stages.Check) {
	if c.Input("from").HasMixedLabels {
		c.Report(stages.Diagnostic{
			Key:     "from",
			Message: "the estimates depend on group labels from a different fit at each point, and labels are not comparable between fits",
			Hint:    "match each fit to one reference with a match-labels step, or fit once and apply that model at each point",
		})
	}
}
