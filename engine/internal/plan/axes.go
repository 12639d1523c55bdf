package plan

import (
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/internal/suggest"
	"github.com/phenoloom/phenoloom/schema"
)

// buildGrid sets the grid of s: the axes of its dependencies, then its own, without those that it reduces.
// An axis from outside a pipeline applies only to the steps that refer to it.
// A reducer can reduce inherited axes, and those of its own that are among inputAxes.
func (s *Step) buildGrid(referencedAxes, inputAxes []string) error {
	referencedAxes = slices.Concat(referencedAxes, inputAxes)
	var grids []*schema.Grid
	for _, dependency := range s.Dependencies {
		grids = append(grids, dependency.Grid)
	}
	inherited, err := joinGrids(grids)
	if err != nil {
		return err
	}
	for _, outer := range s.Scope.Sweeps {
		used := outer.Project(func(name string) bool { return slices.Contains(referencedAxes, name) || inherited.Axis(name) != nil })
		if inherited, err = inherited.Join(used); err != nil {
			return err
		}
	}
	own := s.Sweep
	if s.Kind == PipelineStep {
		own = own.Project(func(name string) bool { return slices.Contains(referencedAxes, name) })
	}
	if s.inputGrid, err = inherited.Join(own); err != nil {
		return err
	}
	if s.Kind == PipelineStep || s.Definition.ReducerInput() == nil {
		s.Grid = s.inputGrid
		return nil
	}
	if s.hasNamedPoints() {
		names := s.Settings.Get(s.Definition.ReducerInput().Key).Keys()
		s.ReducedAxes = slices.DeleteFunc(slices.Clone(inherited.Axes), func(a *schema.Axis) bool { return !slices.Contains(names, s.localAxisName(a)) })
		return s.groupPoints()
	}
	reducible := s.inputGrid.Project(func(name string) bool { return inherited.Axis(name) != nil || slices.Contains(inputAxes, name) })
	if s.ReducedAxes, err = s.findReducedAxes(reducible); err != nil && s.hasUnresolvedAxes {
		return schema.ErrUnknown // the axes may belong to an invalid step
	} else if err != nil {
		return err
	}
	return s.groupPoints()
}

func joinGrids(grids []*schema.Grid) (joined *schema.Grid, err error) {
	joined = schema.NewUnitGrid()
	for _, grid := range grids {
		if joined, err = joined.Join(grid); err != nil {
			return nil, err
		}
	}
	return joined, nil
}

// groupPoints assigns each point of a reducer's input grid to one of its tasks.
func (s *Step) groupPoints() error {
	for _, dependency := range slices.Concat(s.MetricDependencies, s.unreducedInputSteps) {
		for _, axis := range s.ReducedAxes {
			if dependency.Grid.Axis(axis.Name) != nil {
				return s.Key.Errorf("this step reduces the axis %s, so it cannot read %s, which runs at each of its values", axis.Key.Text, dependency.Name).
					WithHint("reduce that axis there too; a select names the metrics of its own points without the prefix steps.")
			}
		}
	}
	s.Grid = s.inputGrid.Project(func(name string) bool { return !slices.Contains(s.ReducedAxes, s.inputGrid.Axis(name)) })
	s.reducedPoints = make([][]int, s.Grid.Len())
	for i := range s.inputGrid.Len() {
		task := s.Grid.IndexOf(s.inputGrid.Point(i))
		s.reducedPoints[task] = append(s.reducedPoints[task], i)
	}
	return nil
}

// findReducedAxes returns the axes that the key over names among the reducible ones.
func (s *Step) findReducedAxes(reducible *schema.Grid) ([]*schema.Axis, error) {
	var names []string
	for _, axis := range reducible.Axes {
		names = append(names, s.localAxisName(axis))
	}
	over := s.Settings.Get("over")
	if over == nil {
		return s.findDefaultReducedAxes(reducible, names)
	}
	over, err := new(schema.Interpolator).InterpolateAll(over)
	if err != nil {
		return nil, err
	}
	var axes []*schema.Axis
	for _, n := range over.AsList() {
		axis := s.inputGrid.Axis(n.Scope.Prefix + n.Text)
		if axis == nil || reducible.Axis(axis.Name) == nil {
			return nil, n.Errorf("the inputs of this step have no axis %q", n.Text).WithHint(suggest.FormatHint(n.Text, names))
		}
		if !slices.Contains(axes, axis) {
			axes = append(axes, axis)
		}
	}
	if len(axes) == 0 {
		return nil, over.Errorf("over must name an axis")
	}
	return axes, nil
}

func (s *Step) findDefaultReducedAxes(reducible *schema.Grid, names []string) ([]*schema.Axis, error) {
	// A pipeline never reduces the axes of the study that uses it.
	axes := slices.DeleteFunc(slices.Clone(reducible.Axes), func(a *schema.Axis) bool { return !strings.HasPrefix(a.Name, s.Scope.Prefix) })
	if s.Source != nil && len(s.Source.Sweep.Axes) > 0 {
		axes = slices.Clone(s.Source.Sweep.Axes)
	} else if len(axes) > 1 {
		return nil, s.Key.Errorf("the inputs of this step have several axes: %s", strings.Join(names, ", ")).
			WithHint("name those that it reduces, as in over: [" + strings.Join(names, ", ") + "]")
	}
	if len(axes) == 0 && s.Kind == SelectStep && s.Scope.Caller != nil {
		s.IsIntermediate = true // it is an alias of its input, which a pipeline's params may choose
	} else if len(axes) == 0 {
		return nil, s.Key.Errorf("%s reduces a sweep, but its input is not swept", s.Definition.Name)
	}
	for i, axis := range axes {
		axes[i] = s.inputGrid.Axis(axis.Name)
	}
	return axes, nil
}

// localAxisName returns the name of an axis without the prefix of the step's scope.
func (s *Step) localAxisName(axis *schema.Axis) string {
	return strings.TrimPrefix(axis.Name, s.Scope.Prefix)
}

// AxisMetricName returns the name of an axis among the step's metrics, which is sweep.NAME if a metric has the same name.
func (s *Step) AxisMetricName(axis *schema.Axis) string {
	name, origin := s.localAxisName(axis), s
	for origin.Source != nil {
		origin = origin.Source
	}
	if origin.Definition != nil && origin.Definition.MetricField(name) != nil {
		return "sweep." + name
	}
	return name
}

// namedPointsAxis is the axis of a reducer whose input is a mapping.
const namedPointsAxis = "cohort"

func (s *Step) listReducedAxisNames() []string {
	if s.hasNamedPoints() {
		return []string{namedPointsAxis}
	}
	names := make([]string, len(s.ReducedAxes))
	for i, axis := range s.ReducedAxes {
		names[i] = s.localAxisName(axis)
	}
	return names
}

// listReducedPoints returns the points of the input grid that a reducer's task reads.
func (s *Step) listReducedPoints(id int) []schema.Point {
	if s.reducedPoints == nil {
		return []schema.Point{s.Grid.Point(id - s.FirstTask)}
	}
	var points []schema.Point
	for _, i := range s.reducedPoints[id-s.FirstTask] {
		points = append(points, s.inputGrid.Point(i))
	}
	return points
}
