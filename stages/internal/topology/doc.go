// Package topology provides the stages that build a Mapper graph: lens and mapper.
package topology
