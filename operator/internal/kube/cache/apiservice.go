package cache

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/kube"
)

// apiService is what an APIService says of one version of a group.
type apiService struct {
	group, version string
	available      bool
}

// watchAPIServices has the APIs read again when one comes, goes or is available. One that stays
// unavailable changes no API, however often its status says why.
func (c *Cache) watchAPIServices(ctx context.Context) *Table[apiService] {
	return NewTable(ctx, c.Source, Spec[apiService]{
		Selection: kube.Selection{Kind: object.Named("apiregistration.k8s.io/v1", "APIService", "", "")},
		Reduce: func(key Key, data []byte) (*apiService, error) {
			tree, err := field.Decode(data)
			version, group, _ := strings.Cut(key.Name, ".")
			return &apiService{group, version, health.Condition(tree, "Available")}, err
		},
		Changed: func(old, next *apiService) {
			if old == nil || next == nil || old.available || next.available {
				c.Rediscover()
			}
		},
	})
}

// unexplained reports whether some discovery fails with no unavailable APIService to blame, whose
// return the watch would show. Discovery follows APIServices and CRDs a moment late.
func unexplained(failing []schema.GroupVersion, services []*apiService) bool {
	return slices.ContainsFunc(failing, func(api schema.GroupVersion) bool {
		return !slices.ContainsFunc(services, func(s *apiService) bool {
			hasVersion := api.Version == "" || s.version == api.Version
			return !s.available && s.group == api.Group && hasVersion
		})
	})
}
