// Package lock reads, writes and compares lock files, which are the publishable record of a run.
//
// A lock contains no cache key, since a task's input could be inferred from its key by enumeration.
// The tasks of a lock are found by looking up its study in the cache, as the plan command does.
package lock

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/phenoloom/phenoloom/stages/data"
)

// Format is the version of the file format. The digests cover values in the cache's encoding, so a
// change to that encoding also increments it.
const Format = 1

// RunFileName is the name of the lock in an output directory.
const RunFileName = "run.lock"

// A Lock is the publishable description of a run's steps.
type Lock struct {
	Format    int    `json:"phenoloom_lock"`
	Phenoloom string `json:"phenoloom"`
	Study     string `json:"study"`
	Seed      int    `json:"seed"`
	// MinCount is the threshold under which its texts were masked.
	MinCount int `json:"min_count"`
	// RoundTo is the study's round_to, if it sets one.
	RoundTo int `json:"round_to,omitempty"`
	// Steps is in topological order.
	Steps []*Step `json:"steps"`
}

// A Step describes the inputs and results of one step.
type Step struct {
	Name    string `json:"name"`
	Stage   string `json:"stage"`
	Version int    `json:"version"`
	// Status is empty if the step has its result.
	Status string `json:"status,omitempty"`

	// Inputs maps each input to the outputs that it references. MetricDependencies lists the steps whose metrics it reads.
	Inputs             map[string]string `json:"inputs,omitempty"`
	MetricDependencies []string          `json:"watches,omitempty"`
	Files              []File            `json:"files,omitempty"`
	Params             map[string]Value  `json:"params,omitempty"`
	// Stream identifies the random number stream of a stochastic step.
	Stream Digest `json:"stream,omitempty"`

	// A swept step has Sweep instead of the following fields.
	Sweep    *Sweep                     `json:"sweep,omitempty"`
	Selected string                     `json:"selected,omitempty"`
	Metrics  map[string]json.RawMessage `json:"metrics,omitempty"`
	// Digests has an entry for each output, and one under [MetricsDigest] for the unmasked metrics.
	Digests map[string]Digest `json:"digests,omitempty"`
}

// MetricsDigest is the entry of [Step.Digests] that covers the metrics.
const MetricsDigest = "metrics"

// A File is a file that a step reads. Name is its base name, and is only a label.
type File struct {
	Name   string `json:"name"`
	Digest Digest `json:"digest"`
}

// A Sweep summarizes all points of a swept step.
type Sweep struct {
	Axes map[string]Value `json:"axes"`
	// Grid covers the combinations of axis values that were run, and Digest covers their results.
	Grid   Digest `json:"grid"`
	Points int    `json:"points"`
	Unfit  int    `json:"unfit,omitempty"`
	Digest Digest `json:"digest,omitempty"`
}

// A Value is a parameter or an axis. It has a Digest if Text is masked or truncated.
type Value struct {
	Text   string `json:"text"`
	Digest Digest `json:"digest"`
}

type digestedValue Value

// MarshalJSON writes a value without a digest as its text.
func (v Value) MarshalJSON() ([]byte, error) {
	if v.Digest == "" {
		return encodeJSON(v.Text), nil
	}
	return encodeJSON(digestedValue(v)), nil
}

// UnmarshalJSON implements [json.Unmarshaler].
func (v *Value) UnmarshalJSON(text []byte) error {
	if bytes.HasPrefix(text, []byte("{")) {
		return json.Unmarshal(text, (*digestedValue)(v))
	}
	return json.Unmarshal(text, &v.Text)
}

// EncodeMetric returns the JSON encoding of a metric in a lock.
func EncodeMetric(value data.Scalar) json.RawMessage {
	if value.Kind.IsDictionaryEncoded() && !value.IsMissing() {
		return encodeJSON(value.Text) // does not escape the < in <5
	}
	return value.AppendJSON(nil)
}

// Encode returns the text of the lock.
func (l *Lock) Encode() []byte { return encodeJSON(l) }

func encodeJSON[T any](v T) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(err) // the types of this package always encode
	}
	return text.Bytes()
}

// errNewerFormat reports a lock whose format is newer than Format.
var errNewerFormat = errors.New("upgrade to read it")

// Decode is the inverse of [Lock.Encode]. Its errors complete a sentence that starts with the file's name.
func Decode(text []byte) (*Lock, error) {
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	var header struct {
		Format    int    `json:"phenoloom_lock"`
		Phenoloom string `json:"phenoloom"`
	}
	if !isLock(text) {
		return nil, errors.New("is not a Phenoloom lock")
	} else if err := json.Unmarshal(text, &header); err != nil {
		return nil, newCorruptionError(err)
	} else if header.Format > Format {
		return nil, fmt.Errorf("was written by Phenoloom %s in lock format %d, and this one reads format %d; %w", header.Phenoloom, header.Format, Format, errNewerFormat)
	}
	l := new(Lock)
	if err := json.Unmarshal(text, l); err != nil {
		return nil, newCorruptionError(err)
	}
	if l.Format < 1 {
		return nil, newCorruptionError(errors.New("phenoloom_lock must be at least 1"))
	}
	seen := map[string]bool{}
	for _, s := range l.Steps {
		if s == nil || seen[s.Name] {
			return nil, newCorruptionError(errors.New("steps contains a null or duplicate step"))
		}
		seen[s.Name] = true
	}
	return l, nil
}

// isLock also returns true for a lock that contains merge conflict markers.
func isLock(text []byte) bool { return bytes.Contains(text, []byte(`"phenoloom_lock"`)) }

func newCorruptionError(cause error) error {
	return fmt.Errorf("is corrupt (%w); restore it, or run the study to rewrite it", cause)
}
