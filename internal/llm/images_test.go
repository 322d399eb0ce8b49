package llm_test

import (
	"slices"
	"strings"
	"testing"

	"gatewayd/internal/llm"
	"gatewayd/internal/transcript"
)

func TestImageMode(t *testing.T) {
	for _, tt := range []struct {
		name, vision  string
		alone, helped llm.ImageMode
	}{
		{"deepseek-chat", "true", llm.SendImages, llm.SendImages},
		{"gpt-4o", "false", llm.OmitImages, llm.DescribeImages},
		{"Qwen3-VL-8B", "auto", llm.SendImages, llm.SendImages},
		{"deepseek-chat", "auto", llm.OmitImages, llm.DescribeImages},
		{"qwen2.5vl:7b", "auto", llm.SendImages, llm.SendImages},
		{"deepseek-flash", "auto", llm.SendImages, llm.SendImages},
		{"deepseek-v4-pro", "auto", llm.OmitImages, llm.DescribeImages},
		{"gpt-6-astra", "auto", llm.SendImages, llm.SendImages},
		{"kimi-k3", "auto", llm.SendImages, llm.SendImages},
		{"kimi-k2-0905", "auto", llm.SendImages, llm.DescribeImages},
		{"doubao-seed-2-0-pro", "auto", llm.SendImages, llm.SendImages},
		{"kimi-k2.6", "auto", llm.SendImages, llm.SendImages},
		{"qwen3-32b-vllm", "auto", llm.SendImages, llm.DescribeImages},
		{"provisioned-llama", "auto", llm.SendImages, llm.DescribeImages},
		{"unheard-of", "auto", llm.SendImages, llm.DescribeImages},
	} {
		client, server := strict(t, llm.Config{Name: tt.name, Vision: tt.vision}, nil)
		complete(t, client, withImages(t, "a.png"))
		got := last(server)
		if client.ImageMode(false) != tt.alone || client.ImageMode(true) != tt.helped || (images(&got) == 1) != (tt.alone == llm.SendImages) {
			t.Errorf("%+v: got %d and %d, and sent %s", tt, client.ImageMode(false), client.ImageMode(true), got.Body)
		}
	}
}

func TestImagesInAPrompt(t *testing.T) {
	for _, api := range apis {
		client, server := strict(t, llm.Config{API: api}, nil)
		req := withImages(t, "gone.png", "a.png", "b.png", "../a.png")
		screenshot := result("1", "")
		screenshot.Images = []transcript.Image{{Path: "a.png"}}
		req.Messages = append(req.Messages,
			said(transcript.Assistant{Calls: []transcript.Call{{ID: "1", Name: "f"}, {ID: "2", Name: "f"}}}), screenshot, result("2", "ok"))
		complete(t, client, req)
		if got := last(server); got.Number != 1 || images(&got) != 2 || strings.Count(got.Text(), "is not shown") != 3 {
			t.Errorf("%s: request %d was %s", api, got.Number, got.Body)
		}

		complete(t, client, withImages(t, slices.Repeat([]string{"a.png"}, 22)...))
		if got := last(server); images(&got) != 20 || strings.Count(got.Text(), "too many newer images") != 2 {
			t.Errorf("%s: sent %d of 22 images, with %q", api, images(&got), got.Text())
		}
	}
}
