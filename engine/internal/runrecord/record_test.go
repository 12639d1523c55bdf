package runrecord

import (
	"testing"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/engine/internal/artifact"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
)

func newRecord(status Status, metric int) *Record {
	step := &Step{Name: "fit", Stage: "gmm", Axes: []Axis{{Key: "components", Labels: []string{"2"}, Values: []data.Scalar{data.Int(2)}}}}
	step.Tasks = []Task{{
		Step: step, Point: []int{0}, Status: status, Key: cache.Key{1}, Seed: new(uint64(7)),
		Outputs:  []Output{{Artifact: &artifact.Artifact{RowCount: 3}}},
		Metrics:  Metrics{{Name: "rows", Value: data.Int(metric)}},
		Warnings: []figure.Text{figure.Messagef("%d rows are missing", 2)},
	}}
	return &Record{Name: "study", Steps: []*Step{step}}
}

func TestDigestCoversResultsAndIgnoresCacheHits(t *testing.T) {
	computed := newRecord(Computed, 3).Digest()
	if newRecord(Cached, 3).Digest() != computed {
		t.Error("a cached task has a different digest from the computed one")
	}
	if newRecord(Computed, 4).Digest() == computed {
		t.Error("the digest does not cover the metrics")
	}
}

func TestEncodingRoundTrip(t *testing.T) {
	record, decoded := newRecord(Computed, 3), new(Record)
	if err := data.Decode(artifact.MustEncode(record), decoded); err != nil {
		t.Fatal(err)
	}
	if decoded.Digest() != record.Digest() || decoded.Steps[0].Tasks[0].FormatWarnings()[0] != "2 rows are missing" {
		t.Errorf("decoded %+v", decoded.Steps[0])
	}
}
