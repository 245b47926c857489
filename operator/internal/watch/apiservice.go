package watch

import (
	"context"
	"slices"
	"strings"

	"ballast.sh/ballast/operator/internal/field"
	"ballast.sh/ballast/operator/internal/health"
	"ballast.sh/ballast/operator/internal/kube"
	"ballast.sh/ballast/operator/internal/object"
)

// apiService is what an APIService says of its group.
type apiService struct {
	group     string
	available bool
}

// watchAPIServices has the APIs read again when one comes, goes or is available. One that stays
// unavailable changes no API, however often its status says why.
func (c *Cache) watchAPIServices(ctx context.Context) *Table[apiService] {
	return NewTable(ctx, c.client, Spec[apiService]{
		Selection: kube.Selection{Kind: object.Named("apiregistration.k8s.io/v1", "APIService", "", "")},
		Reduce: func(key Key, data []byte) (*apiService, error) {
			tree, err := field.Decode(data)
			_, group, _ := strings.Cut(key.Name, ".")
			return &apiService{group, health.Condition(tree, "Available")}, err
		},
		Changed: func(old, next *apiService) {
			if old == nil || next == nil || old.available || next.available {
				c.Rediscover()
			}
		},
	})
}

// unexplained reports whether the discovery of a group fails, though its APIServices give no reason to.
// Discovery follows them a moment late, both when one turns available and when one is deleted.
func unexplained(failing []string, services []*apiService) bool {
	return slices.ContainsFunc(failing, func(group string) bool {
		has := func(available bool) bool {
			return slices.ContainsFunc(services, func(s *apiService) bool { return *s == apiService{group, available} })
		}
		return has(true) || !has(false)
	})
}
