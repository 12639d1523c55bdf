// Package tables implements the stages that derive, filter, aggregate, join, pivot and stack tables.
package tables
