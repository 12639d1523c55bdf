package runner

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/engine/internal/artifact"
	"github.com/phenoloom/phenoloom/engine/internal/compute"
	"github.com/phenoloom/phenoloom/engine/internal/plan"
	"github.com/phenoloom/phenoloom/engine/internal/runrecord"
	"github.com/phenoloom/phenoloom/stages/data"
)

// A history collects the key components of each step, so that a later dry run can explain what changed.
// It never affects what is computed.
type history struct {
	mu    sync.Mutex
	steps map[*plan.Step]*stepHistory
}

type componentSet map[compute.KeyComponent]bool

type stepHistory struct {
	all, missed componentSet           // of all tasks, and of the cache misses
	latest      []compute.KeyComponent // consecutive tasks differ in few components
	sourceNames map[string]string      // by the value of a source component
	hasSources  bool
}

func (h *history) add(e *execution, components []compute.KeyComponent, isMiss bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.steps == nil {
		h.steps = map[*plan.Step]*stepHistory{}
	}
	s := h.steps[e.Step]
	if s == nil {
		s = &stepHistory{all: componentSet{}, missed: componentSet{}, sourceNames: map[string]string{}}
		h.steps[e.Step] = s
	}
	s.hasSources = s.hasSources || len(e.Sources) > 0
	for _, fingerprint := range e.task.Sources {
		s.sourceNames[fingerprint.Digest.String()] = fingerprint.Name
	}
	for i, c := range components {
		isKnown := i < len(s.latest) && s.latest[i] == c
		if c.Key = ""; !isKnown {
			s.all[c] = true
		}
		if isMiss {
			s.missed[c] = true
		}
	}
	s.latest = components
}

func (set componentSet) sort() []compute.KeyComponent {
	return slices.SortedFunc(maps.Keys(set), func(a, b compute.KeyComponent) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), strings.Compare(a.Name, b.Name), strings.Compare(a.Value, b.Value))
	})
}

// A lastRun is the stored history of a step.
type lastRun struct {
	_ struct{} `cbor:",toarray"`
	// KeysDigest covers the keys of the tasks, and therefore their components.
	KeysDigest cache.Digest
	Components []byte // encoded separately, because only a dry run decodes them
}

// loadLastRun returns the key of a step's history, and the history, which is zero if it is absent or unreadable.
func (r *runner) loadLastRun(s *plan.Step) (key cache.Key, last lastRun) {
	key = artifact.NewKey("last run", []string{filepath.Base(r.plan.Study.Path), s.Name})
	if content, err := r.store.Backend.Record(key); err != nil || data.Decode(content, &last) != nil {
		return key, lastRun{}
	}
	return key, last
}

// saveHistory stores the key components of a step whose tasks have all finished.
func (r *runner) saveHistory(s *plan.Step, step *runrecord.Step) error {
	if r.history.steps[s] == nil || step.Count(runrecord.Pending, runrecord.CacheMiss, runrecord.Failed, runrecord.Blocked) > 0 {
		return nil
	}
	keys := make([]byte, 0, len(step.Tasks)*len(cache.Key{}))
	for i := range step.Tasks {
		keys = append(keys, step.Tasks[i].Key[:]...)
	}
	current := lastRun{KeysDigest: cache.Sum(keys)}
	key, last := r.loadLastRun(s)
	if last.KeysDigest == current.KeysDigest {
		return nil
	}
	current.Components = artifact.MustEncode(r.history.steps[s].all.sort())
	return r.store.Backend.SetRecord(key, artifact.MustEncode(current))
}

// explainReruns sets step.RerunReasons.
func (r *runner) explainReruns(s *plan.Step, step *runrecord.Step) error {
	if step.Count(runrecord.CacheMiss) > 0 {
		var components []compute.KeyComponent
		if _, last := r.loadLastRun(s); last.Components != nil {
			if err := data.Decode(last.Components, &components); err != nil {
				return err
			}
		}
		step.RerunReasons = r.history.steps[s].describeChanges(components)
	}
	if step.Count(runrecord.Pending) > 0 {
		var pending []string
		for _, i := range step.Dependencies {
			if dependency := r.record.Steps[i]; dependency.Count(runrecord.Pending, runrecord.CacheMiss) > 0 {
				pending = append(pending, dependency.Name)
			}
		}
		step.RerunReasons = append(step.RerunReasons, "waits for "+strings.Join(pending, ", "))
	}
	return nil
}

// A componentID is a key component without its value.
type componentID struct {
	kind compute.ComponentKind
	name string
}

func (s *stepHistory) describeChanges(last []compute.KeyComponent) (changes []string) {
	if len(last) == 0 {
		return []string{"not run before"}
	}
	previous, removed, added := componentSet{}, map[componentID][]string{}, map[componentID][]string{}
	for _, c := range last {
		if previous[c] = true; !s.all[c] {
			removed[componentID{c.Kind, c.Name}] = append(removed[componentID{c.Kind, c.Name}], c.Value)
		}
	}
	var changed []componentID
	for _, c := range s.missed.sort() {
		if id := (componentID{c.Kind, c.Name}); !previous[c] {
			if added[id] == nil {
				changed = append(changed, id)
			}
			added[id] = append(added[id], c.Value)
		}
	}
	for _, id := range changed {
		// A newly read column is explained by the parameter that names it.
		if id.kind != compute.ColumnComponent || removed[id] != nil || len(changes) == 0 {
			changes = append(changes, s.describeChange(id, removed[id], added[id]))
		}
	}
	if len(changes) == 0 {
		return []string{"a new combination, or no longer in the cache"}
	}
	return changes
}

func (s *stepHistory) describeChange(id componentID, removed, added []string) string {
	switch {
	case id.kind == compute.StageComponent && removed == nil:
		return "the stage is now " + id.name
	case id.kind == compute.StageComponent:
		return fmt.Sprintf("%s version %s → %s", id.name, removed[0], added[0])
	case id.kind == compute.SeedComponent:
		return "the seed changed"
	case id.kind == compute.SourceComponent:
		return s.sourceNames[added[0]] + " changed"
	case id.kind != compute.ParamComponent:
		return fmt.Sprintf("%s %s changed", id.kind, id.name)
	case removed == nil:
		return fmt.Sprintf("%s %s is new", id.name, formatValues(added))
	}
	return fmt.Sprintf("%s %s → %s", id.name, formatValues(removed), formatValues(added))
}

// formatValues lists JSON values.
func formatValues(values []string) string {
	const maxListed = 5
	var texts []string
	for _, value := range values[:min(len(values), maxListed)] {
		if text, err := strconv.Unquote(value); err == nil && text != "" {
			value = text
		} else if value == "null" || err == nil {
			value = "none"
		}
		texts = append(texts, value)
	}
	if len(values) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(texts, ", "), len(values)-maxListed)
	}
	return strings.Join(texts, ", ")
}
