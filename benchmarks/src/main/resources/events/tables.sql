-- events
-- Visits of eight events each over 90 days, in the order of time. One body in a million is cut short.
WITH visits AS (
  SELECT id, id DIV 8 AS visit, int(id % 8) AS step,
    pmod(xxhash64(id DIV 8), 1 + pmod(xxhash64(id DIV 8, 1), $users)) AS user_id
  FROM range(0, $rows, 1, 8)),
drawn AS (
  SELECT *, pmod(hash(user_id), 1000) AS u, pmod(hash(visit, 2), 1000) AS v, pmod(hash(id, 3), 1000) AS e,
    pmod(hash(id, 4), 100000) AS n,
    CASE WHEN step = 0 THEN 'page_view'
      WHEN pmod(hash(id, 5), 100) < 40 THEN 'page_view' WHEN pmod(hash(id, 5), 100) < 62 THEN 'click'
      WHEN pmod(hash(id, 5), 100) < 76 THEN 'search' WHEN pmod(hash(id, 5), 100) < 88 THEN 'add_to_cart'
      WHEN pmod(hash(id, 5), 100) < 94 THEN 'checkout' WHEN pmod(hash(id, 5), 100) < 98 THEN 'purchase' ELSE 'error' END AS event
  FROM visits)
SELECT id AS event_id, user_id, concat('s-', hex(xxhash64(visit))) AS session_id,
  timestamp_millis(1735689600000 + visit * (7776000000 DIV ($rows DIV 8)) + step * 45000 + n % 40000) AS ts,
  event,
  if(v < 10, NULL, named_struct(
    'os', array('ios', 'android', 'android', 'windows', 'macos', 'linux', 'ios', NULL)[u % 8],
    'version', 10 + u % 9,
    'browser', array('chrome', 'safari', 'firefox', 'edge', 'chrome')[u % 5],
    'screen', named_struct('width', array(390, 412, 1440, 1920)[u % 4], 'height', array(844, 915, 900, 1080)[u % 4]))) AS device,
  named_struct(
    'country', array('US', 'US', 'US', 'DE', 'GB', 'FR', 'IN', 'BR', 'JP', 'CA', 'ES')[u % 11],
    'city', concat('City ', u % 330), 'lat', u % 330 / 4.7D - 10, 'lon', u % 330 / 1.3D - 120) AS geo,
  map_concat(
    map('plan', array('free', 'free', 'pro', 'team')[u % 4], 'ab_test', if(u % 3 = 0, 'treatment', 'control'),
      'page', array('home', 'pricing', 'docs', 'blog', 'product', 'cart', 'account')[e % 7]),
    if(v < 300, map('campaign', concat('spring-', v % 12)), map()),
    if(event = 'search', map('results', string(n % 50)), map())) AS props,
  slice(array(concat('topic-', e % 40), array('new', 'sale', 'beta')[e % 3], concat('cohort-', u % 6)), 1, n % 4) AS tags,
  if(event IN ('add_to_cart', 'purchase'), transform(sequence(0, e % 3), i -> named_struct(
    'sku', concat('SKU-', pmod(hash(id, i), 5000)), 'quantity', 1 + (n + i) % 3,
    'price', CAST(pmod(hash(id, i), 5000) / 25 + 1 AS decimal(8,2)))), NULL) AS items,
  concat('https://', array('www', 'shop', 'docs')[e % 3], '.example.com/',
    array('products', 'pricing', 'blog', 'search', 'cart')[e % 5], '/', n % 2000,
    if(v < 400, concat('?utm_source=', array('google', 'newsletter', 'twitter', 'partner')[v % 4], '&utm_medium=cpc'), '')) AS url,
  array(NULL, 'https://www.google.com/', 'https://news.ycombinator.com/item?id=1', 'https://t.co/abc', NULL)[v % 5] AS referrer,
  concat('{"app":{"version":"4.', u % 12, '.', v % 3, '","build":', 4000 + u % 120, '},"latency_ms":', 20 + n % 900,
    ',"score":', CAST(n % 500 / 100 AS decimal(3,2)), ',"logged_in":', string(u % 4 > 0),
    CASE event WHEN 'search' THEN concat(',"query":"', array('red shoes', 'café table', '27\\" monitor', 'usb-c hub', 'desk')[e % 5], '"')
      WHEN 'error' THEN concat(',"error":{"code":', array(400, 403, 404, 500, 503)[e % 5], ',"message":"Request failed"}')
      WHEN 'purchase' THEN concat(',"coupon":', if(e < 200, '"SAVE10"', 'null'), ',"payment":"', array('card', 'paypal', 'invoice')[e % 3], '"')
      ELSE '' END,
    ',"flags":["', array('dark', 'light')[u % 2], '","', array('nav-a', 'nav-b', 'nav-c')[u % 3], '"],"sent_at":"2025-0', 1 + v % 3, '-', 10 + e % 18, ' ', 10 + e % 14, ':', 10 + n % 50, ':00',
    if(id % 1000000 = 4321, '', '"}')) AS body,
  if(event = 'purchase', CAST(5 + n / 250 AS decimal(10,2)), NULL) AS revenue,
  int(50 + n * (1 + e % 5) / 20) AS duration_ms,
  if(event = 'page_view', 0.08D + n * n / 2.5e9D, NULL) AS load_seconds
FROM drawn;

-- users
SELECT id AS user_id, date_add(DATE'2024-01-01', pmod(hash(id, 1), 420)) AS signed_up,
  array('free', 'free', 'pro', 'team')[pmod(hash(id), 4)] AS plan,
  concat('user', id, '@', array('gmail.com', 'example.org', 'Corp.example.com', 'mail.de')[pmod(hash(id, 2), 4)]) AS email,
  named_struct('industry', array('retail', 'finance', 'media', 'health', NULL)[pmod(hash(id, 3), 5)], 'seats', 1 + pmod(hash(id, 4), 200)) AS company
FROM range(0, $users, 1, 2);
