# Serve the site with: python3 -m http.server 8000 --bind 127.0.0.1 --directory examples/site
name: seedling
baseUrl: http://127.0.0.1:8000
devices: [desktop, iPhone 15]
jobs:
  # A job with no steps gets a tour: load, settle, and page down to the bottom.
  - {name: home, url: /}
  - {name: pricing, url: /pricing.html}
  - name: sign up
    url: /signup.html
    steps:
      - {action: type, selector: "#email", text: gardener@example.com, delayMs: 50}
      - select "#box" Balcony
      - find role button click --name "Send my first box"
      - expect text "Thank you"
      - wait 500
      - checkpoint done
