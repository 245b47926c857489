package controller

import "context"

// StepDiscovery reads the server's APIs again if they may have changed, and reports whether it did.
// It is for a caller that drives Reconcile by itself, from one goroutine.
func (c *Controller) StepDiscovery(ctx context.Context) bool { return c.cache.StepDiscovery(ctx) }
