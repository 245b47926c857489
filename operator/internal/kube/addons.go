package kube

import (
	"context"
	"fmt"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/gentype"
	"k8s.io/client-go/rest"

	v1 "ballast.sh/ballast/addons/api/v1"
)

// AddonClient is a typed client for Addons, like those that client-go has for the built-in kinds.
type AddonClient struct {
	*gentype.Client[*v1.Addon]
}

// NewAddonClient sends no request.
func NewAddonClient(config *rest.Config, httpClient *http.Client) (*AddonClient, error) {
	scheme := runtime.NewScheme()
	if err := v1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.APIPath = "/apis"
	config.GroupVersion = &v1.GroupVersion
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	client, err := rest.RESTClientForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	newAddon := func() *v1.Addon { return &v1.Addon{} }
	return &AddonClient{gentype.NewClient("addons", client, runtime.NewParameterCodec(scheme), "", newAddon)}, nil
}

// List decodes the answer itself. client-go would first parse all of it only to find its kind.
func (c *AddonClient) List(ctx context.Context, options metav1.ListOptions) (*v1.AddonList, error) {
	result := c.GetClient().Get().Resource("addons").
		SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).Do(ctx)
	data, err := result.Raw()
	if err != nil {
		return nil, result.Error() // This one has the server's own message.
	}
	list := &v1.AddonList{}
	if err := json.Unmarshal(data, list); err != nil {
		return nil, fmt.Errorf("the server's answer is not a list of Addons: %w", err)
	}
	return list, nil
}
