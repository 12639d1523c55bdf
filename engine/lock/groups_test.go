package lock

import (
	"encoding/json"
	"testing"
)

func TestMarkRenumberedGroups(t *testing.T) {
	newLock := func(partition Digest, ratio string) *Lock {
		metrics := map[string]json.RawMessage{"hr.cluster=2": json.RawMessage(ratio), "hr.stage=2": json.RawMessage(ratio)}
		return &Lock{Steps: []*Step{
			{Name: "groups", Metrics: map[string]json.RawMessage{"clusters": json.RawMessage("3")}, Digests: map[string]Digest{"groups": partition}},
			{Name: "risk", Inputs: map[string]string{"data": "groups"}, Metrics: metrics},
		}}
	}
	for partition, expected := range map[Digest]bool{"a": false, "b": true} {
		to := newLock(partition, "3")
		differences := Compare(newLock("a", "2"), to)
		differences.MarkRenumberedGroups(to)
		if changes := differences[len(differences)-1].ResultChanges; changes[0].Incomparable != expected || changes[1].Incomparable {
			t.Errorf("with partition digest %s, changes = %v, expected Incomparable = %v for the cluster and false for the stage", partition, changes, expected)
		}
	}
}
