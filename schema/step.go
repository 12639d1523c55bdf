package schema

import (
	"slices"
)

func (l *loader) readSteps(root *Node, scope *Scope) {
	steps := root.Get("steps")
	switch {
	case steps == nil:
		l.addErrors("", root.Errorf("steps is required"))
		return
	case len(steps.Entries) == 0:
		l.addErrors("", steps.Errorf("steps must map each step's name to its keys").WithHint("visits: {stage: read, path: visits.csv}"))
	}
	for _, e := range steps.Entries {
		if l.exceedsLimits(e.Key) {
			return
		}
		step := &Step{Name: scope.Prefix + e.Key.Text, Key: e.Key, Scope: scope, Sweep: NewUnitGrid()}
		scope.Steps[e.Key.Text], l.study.Steps = step, append(l.study.Steps, step)
		l.readStep(step, e.Value)
	}
}

// exceedsLimits reports whether a size limit prevents reading another step.
func (l *loader) exceedsLimits(next *Node) bool {
	switch {
	case l.limitExceeded, l.errs.IsFull():
	case len(l.study.Steps) == maxSteps:
		l.addErrors("", next.Errorf("the study has more than %d steps", maxSteps))
	case l.pointCount > MaxTasks:
		l.addErrors("", NewTooManyTasksError(next))
	default:
		return false
	}
	l.limitExceeded = true
	return true
}

// NewTooManyTasksError returns the error for a study that exceeds [MaxTasks] at step.
func NewTooManyTasksError(step *Node) error {
	return step.Errorf("the study has more than %d tasks", MaxTasks).WithHint("reduce a sweep earlier, with select or collect")
}

func (l *loader) readStep(step *Step, n *Node) {
	if !stepNamePattern.MatchString(step.Key.Text) {
		l.addErrors("", step.Key.Errorf("invalid step name %q", step.Key.Text).
			WithHint("use at most 64 lower-case letters, digits, _ and -, and start with a letter"))
	}
	step.Settings = &Node{Kind: Mapping, Pos: step.Key.Pos, Scope: step.Scope}
	for _, e := range n.Entries {
		if !slices.Contains(EngineKeys, e.Key.Text) {
			step.Settings.Entries = append(step.Settings.Entries, e)
		}
	}
	l.readEngineKeys(step, n)

	stage, use := n.Get("stage"), n.Get("use")
	var err error
	switch {
	case stage != nil && use != nil:
		err = use.Errorf("a step has either stage or use, not both")
	case stage != nil:
		step.Stage, err = interpolateName(stage, "stage")
	case use != nil:
		err = l.expandPipeline(step, use)
	case n.Kind != Mapping:
		err = step.Key.Errorf("a step is a mapping of keys").WithHint("write " + step.Key.Text + ": {stage: NAME, …}, or indent its keys below it")
	default:
		err = step.Key.Errorf("the step has neither stage nor use").WithHint("add stage: NAME, or use: PIPELINE; phenoloom stages lists them")
	}
	l.rejectStep(step, err)
}

// interpolateName interpolates n, the value of key, which must be a single name.
func interpolateName(n *Node, key string) (*Node, error) {
	resolved, err := new(Interpolator).Interpolate(n)
	if err == nil && resolved.Kind != Scalar {
		return nil, n.Errorf("%s takes one name, not %s", key, resolved)
	}
	return resolved, err
}

// rejectStep reports err and marks step as invalid, unless err is nil.
func (l *loader) rejectStep(step *Step, err error) {
	if err != nil {
		step.Invalid = true
		l.addErrors(step.Name, err)
	}
}

func (l *loader) readEngineKeys(step *Step, n *Node) {
	var static struct {
		Title  string `optional:"true"`
		Export bool   `optional:"true"`
	}
	decodeStatic(l, step.Name, n, &static)
	step.Title, step.Export = static.Title, static.Export
	if caller := step.Scope.Caller; caller != nil {
		step.Seeds, step.When, step.Export = caller.Seeds, caller.When, step.Export || caller.Export
	}
	step.When, step.Expect = slices.Concat(step.When, flattenList(n.Get("when"))), flattenList(n.Get("expect"))
	if sweep := n.Get("sweep"); sweep != nil && sweep.Kind != Null {
		l.readSweep(step, sweep)
		l.pointCount += step.Sweep.Len()
	}
	axis := step.Sweep.Axis(step.Scope.Prefix + "seed")
	switch seed := n.Get("seed"); {
	case seed != nil && (seed.Kind == List || isRange(seed)):
		l.addErrors(step.Name, seed.Errorf("seed takes a single value, not %s", seed).WithHint("to run several values, put seed under sweep"))
		step.Seeds = append(slices.Clip(step.Seeds), seed.asUnknown())
	case seed != nil && seed.Kind != Null:
		step.Seed, step.Seeds = seed, append(slices.Clip(step.Seeds), seed)
	case axis != nil:
		step.Seeds = append(slices.Clip(step.Seeds), axis.Placeholder())
	}
}

// flattenList returns the items of n. A param that is itself a list is replaced by its items, and
// a null param is omitted. Other items are not interpolated.
func flattenList(n *Node) []*Node {
	var items []*Node
	for _, item := range n.AsList() {
		if resolved, err := new(Interpolator).Interpolate(item); err == nil && resolved != item && resolved.Kind != Scalar {
			items = append(items, resolved.AsList()...)
		} else {
			items = append(items, item)
		}
	}
	return items
}

// ValidateKeys returns an error for each key of the step that owner, its stage or pipeline, does not accept.
// It also binds each of the step's own axes that is named after one of keys to that key.
func (s *Step) ValidateKeys(owner string, keys []string) (errs []error) {
	s.Settings, errs = s.Settings.validateKeys(owner, slices.Concat(keys, EngineKeys), (*Node).asUnknown)
	if s.Settings.Get("sweep") != nil {
		s.Invalid = true // sweep is misspelled, so the axes are unknown
	}
	for _, axis := range s.Sweep.Axes {
		key := axis.Key.Text
		if !slices.Contains(keys, key) {
			continue
		}
		value := s.Settings.Get(key)
		if value == nil {
			s.Settings.Entries = append(s.Settings.Entries, Entry{axis.Key, axis.Placeholder()})
			continue
		}
		var refs Refs
		if refs.Scan(value, true); !slices.Contains(refs.Axes, axis.Name) && value.Kind != Unknown {
			errs = append(errs, value.Errorf("%s is both set here and swept", key).WithHint("remove one of the two"))
		}
	}
	return errs
}
