package plan

import (
	"slices"

	"github.com/phenoloom/phenoloom/internal/contract"
	"github.com/phenoloom/phenoloom/schema"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
)

// An Input is the argument for one input field: one value or, for a reducer, one for each point.
type Input struct {
	Field  *contract.Field
	Values []*InputValue
	Schema *data.Schema
}

// An InputValue is one output of a task, or a join of several tables.
type InputValue struct {
	Parts []Part
	// BasePart is the index of the part whose rows a join has.
	BasePart int
	// FitFailure is set if a part could not be fitted, so that there is no value.
	FitFailure figure.Text
	// Point is the point of a reducer's input grid that the value belongs to.
	Point schema.Point

	// Name is set if the reducer's input is a mapping, and entryIndex is the value's index in it.
	Name       string
	entryIndex int
}

// A Part is one output of one task.
type Part struct {
	Task, Output int
	// JoinsByRow is set if the table joins the base part by row identity instead of by subject.
	JoinsByRow bool
}

// Input returns the input with the given key, which must be set.
func (b *BoundTask) Input(key string) *Input {
	return b.Inputs[slices.IndexFunc(b.Inputs, func(input *Input) bool { return input.Field.Key == key })]
}

// findInputValues returns the values of an input. A reducer ignores skipped points.
// complete is false if a required value is skipped, so that the task is skipped too.
func (p *Plan) findInputValues(id int, f *contract.Field) (values []*InputValue, complete bool) {
	s, points := p.StepOf(id), []schema.Point{p.pointOf(id)}
	if f == s.Definition.ReducerInput() {
		points = s.listReducedPoints(id)
	}
	if s.invalidInputs[f] {
		return nil, true
	}
	anySkipped := false
	for i, point := range points {
		groups, err := s.resolveRefs(f, &schema.Interpolator{Axis: point.Value})
		if err != nil || s.Settings.Get(f.Key) == nil {
			return nil, true // the error is already reported, or the input is optional
		}
		for entryIndex, group := range groups {
			value := &InputValue{Point: point, Name: group.name, entryIndex: entryIndex}
			if a := slices.IndexFunc(s.ReducedAxes, func(a *schema.Axis) bool { return s.localAxisName(a) == group.name }); a >= 0 {
				value.Name = point.Value(s.ReducedAxes[a].Name).String()
			} else if group.name != "" && i > 0 {
				continue // the same table at every point
			}
			for _, ref := range group.refs {
				producer := p.stepOf[ref.Step]
				value.Parts = append(value.Parts, Part{Task: producer.TaskAt(point), Output: producer.outputIndex(ref.Output)})
			}
			if slices.ContainsFunc(value.Parts, func(part Part) bool { return p.IsSkipped(part.Task) }) {
				anySkipped = true
			} else {
				values = append(values, value)
			}
		}
	}
	slices.SortStableFunc(values, func(a, b *InputValue) int { return a.entryIndex - b.entryIndex })
	return values, len(values) > 0 || !anySkipped && !f.Required
}

// bindInput returns nil if the step omits the input.
func (b *BoundTask) bindInput(f *contract.Field) *Input {
	input := &Input{Field: f}
	if input.Values, _ = b.plan.findInputValues(b.id, f); len(input.Values) == 0 && !f.Required && !b.Step.invalidInputs[f] {
		return nil
	}
	var schemas []*data.Schema
	for _, value := range input.Values {
		if s := b.bindValue(f, value); s != nil {
			schemas = append(schemas, s)
		}
	}
	switch {
	case len(schemas) == 0:
		input.Schema = newUnknownSchema()
	case f != b.Step.Definition.ReducerInput():
		input.Schema = schemas[0]
	default:
		input.Schema = mergeSchemas(schemas)
		input.Schema.Axes = b.Step.listReducedAxisNames()
	}
	return input
}

// bindValue returns the schema of value, or sets its FitFailure and returns nil.
func (b *BoundTask) bindValue(f *contract.Field, value *InputValue) *data.Schema {
	schemas := make([]*data.Schema, len(value.Parts))
	for i, part := range value.Parts {
		switch result := b.getResult(part.Task); {
		case !result.FitFailure.IsZero():
			value.FitFailure = result.FitFailure
			return nil
		case result.Schemas == nil:
			schemas[i] = newUnknownSchema()
		default:
			schemas[i] = result.Schemas[part.Output]
		}
	}
	if len(schemas) == 1 {
		return schemas[0]
	}
	return b.planJoin(f, value, schemas)
}

// planJoin returns the schema of the join of several tables. Tables of one origin join by row identity, and others by subject.
func (b *BoundTask) planJoin(f *contract.Field, value *InputValue, schemas []*data.Schema) *data.Schema {
	value.BasePart = max(0, slices.IndexFunc(schemas, func(s *data.Schema) bool { return s.HasDuplicateSubjects }))
	base, baseTask := schemas[value.BasePart], value.Parts[value.BasePart].Task
	for i, s := range schemas {
		part := &value.Parts[i]
		part.JoinsByRow = s.Origin == base.Origin
		baseName, name := b.plan.StepOf(baseTask).Name, b.plan.StepOf(part.Task).Name
		switch {
		case part.JoinsByRow || s.Origin == "" || base.Origin == "":
		case s.Subject == "" || base.Subject == "":
			b.Reportf(f.Key, "", "%s and %s have different rows, which join only by subject; set subject where each is read", baseName, name)
		case s.HasDuplicateSubjects:
			b.Reportf(f.Key, "", "%s and %s have different rows, and both have several per subject; aggregate one of them first", baseName, name)
		case base.HasDuplicateSubjects:
			schemas[i] = withoutRanges(s)
		}
	}
	joined := mergeSchemas(schemas)
	if joined.Subject = base.Subject; !b.getResult(baseTask).IsInferred { // otherwise the base part is not known yet
		joined.Origin = base.Origin
	}
	return joined
}

// BuildAxisColumns returns a column for each axis that a reducer reduces, with a row for each value of input.
func (b *BoundTask) BuildAxisColumns(input *Input) []*data.Column {
	var columns []*data.Column
	for a, name := range b.Step.listReducedAxisNames() {
		cells := make([]data.Scalar, len(input.Values))
		for i, value := range input.Values {
			if cells[i] = data.String(value.Name); !b.Step.hasNamedPoints() {
				cells[i] = value.Point.Value(b.Step.ReducedAxes[a].Name).Scalar()
			}
		}
		columns = append(columns, data.Scalars(name, cells))
	}
	return columns
}
