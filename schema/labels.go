package schema

import (
	"github.com/phenoloom/phenoloom/internal/expression"
	"github.com/phenoloom/phenoloom/internal/label"
)

// readLabels reads the labels key of a study.
func (l *loader) readLabels(n *Node) (set label.Set) {
	if len(l.listLabelEntries(n, "labels")) == 0 {
		return set
	}
	n = l.validateKeys(n, "labels", "columns", "event", "time_unit", "exclusions")
	set.Columns, set.TimeUnit = map[string]label.Column{}, l.readLabel(n.Get("time_unit"))
	for _, e := range l.listLabelEntries(n.Get("columns"), "columns") {
		set.Columns[e.Key.Text] = l.readColumnLabel(e.Value)
	}
	set.Exclusions = l.readConditionLabels(n.Get("exclusions"), "exclusions")
	if event := n.Get("event"); event != nil && event.Kind == Mapping {
		set.Events = l.readConditionLabels(event, "event")
	} else {
		set.Events = map[string]string{"": l.readLabel(event)}
	}
	return set
}

func (l *loader) readColumnLabel(n *Node) label.Column {
	if n.Kind != Mapping {
		return label.Column{Name: l.readLabel(n)}
	}
	n = l.validateKeys(n, "a column's label", "name", "unit", "levels")
	c := label.Column{Name: l.readLabel(n.Get("name")), Unit: l.readLabel(n.Get("unit")), Levels: map[string]string{}}
	for _, e := range l.listLabelEntries(n.Get("levels"), "levels") {
		if text := l.readLabel(e.Value); text != "" {
			c.Levels[e.Key.Text] = text
		}
	}
	return c
}

// readConditionLabels returns the labels in n, keyed by the canonical source of each condition.
func (l *loader) readConditionLabels(n *Node, key string) map[string]string {
	labels := map[string]string{}
	for _, e := range l.listLabelEntries(n, key) {
		condition, err := expression.Parse(e.Key.Text)
		if err != nil {
			l.addErrors("", e.Key.Errorf("each key of %s must be a condition: %v", key, err))
			continue
		}
		labels[condition.String()] = l.readLabel(e.Value)
	}
	return labels
}

func (l *loader) listLabelEntries(n *Node, key string) []Entry {
	if n == nil {
		return nil
	}
	if n.Kind != Mapping && n.Kind != Null && n.Kind != Unknown {
		l.addErrors("", n.Errorf("%s must be a mapping, not %s", key, n))
	}
	return n.Entries
}

func (l *loader) readLabel(n *Node) string {
	if n == nil || n.Kind == Null {
		return ""
	}
	if n.Kind == Mapping || n.Items != nil {
		l.addErrors("", n.Errorf("a label must be text, not %s", n))
	}
	return n.Text
}

func buildLabelsSchema() *jsonSchema {
	describe := func(description string) *jsonSchema { return &jsonSchema{Description: description} }
	return closedObject(map[string]*jsonSchema{
		"columns":    describe("Maps each column to its label, or to {name, unit, levels}."),
		"event":      describe("The name of the event, or a mapping from each event's condition to its name."),
		"time_unit":  ref("text").withDescription("The unit of the time columns."),
		"exclusions": describe("Maps each condition of a filter to the description of those whom it excludes."),
	})
}
