package stages

import (
	"encoding/json"
	"fmt"
	"reflect"
)

// An EmbeddedModel is a serialized [Model] of any stage, which another model can store.
type EmbeddedModel struct {
	Stage   string          `json:"stage"`
	Version int             `json:"version"`
	Model   json.RawMessage `json:"model"`
}

// EmbedModel serializes model. Among the stages that output its type, it records the first by name.
func EmbedModel(model Model) (embedded EmbeddedModel, err error) {
	for _, registered := range modelStages.Range {
		d := registered.(*Definition)
		if d.modelField().Type == reflect.TypeOf(model) && (embedded.Stage == "" || d.Name < embedded.Stage) {
			embedded.Stage, embedded.Version = d.Name, d.Version
		}
	}
	embedded.Model, err = json.Marshal(model)
	return embedded, err
}

// Decode is the inverse of [EmbedModel].
func (e EmbeddedModel) Decode() (Model, error) {
	registered, isKnown := modelStages.Load(e.Stage)
	d, _ := registered.(*Definition)
	if !isKnown || e.Version > d.Version {
		return nil, fmt.Errorf("the model contains version %d of stage %q, which this program lacks; upgrade to apply it", e.Version, e.Stage)
	}
	return d.decodeModel(e.Model)
}

func (d *Definition) decodeModel(encoded []byte) (Model, error) {
	model := reflect.New(d.modelField().Type.Elem()).Interface().(Model)
	return model, json.Unmarshal(encoded, model)
}
