package watch

import "testing"

func TestAFailingGroupIsReadAgainUnlessItsAPIServicesAreAllUnavailable(t *testing.T) {
	for name, c := range map[string]struct {
		services []*apiService
		want     bool
	}{
		"its backend is down":          {[]*apiService{{"metrics", false}, {"apps", true}}, false},
		"its backend has just come up": {[]*apiService{{"metrics", true}}, true},
		"one of its versions is up":    {[]*apiService{{"metrics", false}, {"metrics", true}}, true},
		"its APIService has just gone": {[]*apiService{{"other", false}}, true},
	} {
		if got := unexplained([]string{"metrics"}, c.services); got != c.want {
			t.Errorf("%s: unexplained = %v, want %v", name, got, c.want)
		}
	}
}
