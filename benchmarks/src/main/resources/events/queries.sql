-- Daily active users
SELECT to_date(ts) AS day, count(DISTINCT user_id) AS users FROM events GROUP BY 1 ORDER BY 1;

-- Weekly active users by system, approximately
SELECT date_trunc('week', ts) AS week, device.os, approx_count_distinct(user_id) AS users FROM events GROUP BY 1, 2 ORDER BY 1, 2;

-- Events on one system
SELECT event, count(*) FROM events WHERE device.os = 'ios' GROUP BY event ORDER BY event;

-- Screens by browser
SELECT device.browser, device.screen.width, count(*) AS n FROM events WHERE device.version >= 15 GROUP BY 1, 2 ORDER BY 1, 2;

-- Top cities by revenue
SELECT geo.country, geo.city, sum(revenue) AS revenue, count_if(event = 'purchase') AS orders
FROM events GROUP BY 1, 2 ORDER BY revenue DESC, 1, 2 LIMIT 20;

-- Whole devices
SELECT device, count(*) AS n FROM events WHERE event = 'error' GROUP BY device ORDER BY n DESC, device LIMIT 15;

-- Conversion in an experiment
SELECT props['ab_test'] AS arm, count(DISTINCT user_id) AS users,
  round(count(DISTINCT CASE WHEN event = 'purchase' THEN user_id END) / count(DISTINCT user_id), 4) AS conversion
FROM events WHERE props['plan'] = 'free' GROUP BY 1 ORDER BY 1;

-- Campaigns
SELECT coalesce(element_at(props, 'campaign'), 'organic') AS campaign, count(*) AS events, avg(revenue) AS basket
FROM events GROUP BY 1 ORDER BY 1;

-- Which properties are sent
SELECT key, count(*) AS n, count(DISTINCT value) AS distinct_values FROM events LATERAL VIEW explode(props) p AS key, value GROUP BY key ORDER BY key;

-- Searches with no result
SELECT to_date(ts) AS day, avg(CASE WHEN CAST(props['results'] AS int) = 0 THEN 1 ELSE 0 END) AS share
FROM events WHERE map_contains_key(props, 'results') GROUP BY 1 ORDER BY 1;

-- Top tags
SELECT tag, count(*) AS n FROM events LATERAL VIEW explode(tags) t AS tag GROUP BY tag ORDER BY n DESC, tag LIMIT 25;

-- Tagged events
SELECT size(tags) AS tags, count_if(array_contains(tags, 'sale')) AS on_sale, count_if(exists(tags, t -> t LIKE 'cohort%')) AS in_cohort
FROM events GROUP BY 1 ORDER BY 1;

-- Combinations of tags
SELECT array_join(array_sort(filter(tags, t -> NOT startswith(t, 'topic'))), '+') AS combination, count(*) AS n
FROM events GROUP BY 1 ORDER BY n DESC, 1;

-- Best-selling products
SELECT item.sku, sum(item.quantity) AS units, sum(item.quantity * item.price) AS sales
FROM events LATERAL VIEW explode(items) i AS item WHERE event = 'purchase' GROUP BY 1 ORDER BY sales DESC, 1 LIMIT 10;

-- Position in the basket
SELECT pos, round(avg(item.price), 2) AS price, count(*) FROM events LATERAL VIEW OUTER posexplode(items) i AS pos, item GROUP BY pos ORDER BY pos;

-- Basket values
SELECT geo.country, round(avg(aggregate(items, 0D, (total, i) -> total + i.quantity * i.price)), 2) AS basket,
  max(array_max(transform(items, i -> i.price))) AS dearest
FROM events WHERE event = 'add_to_cart' GROUP BY 1 ORDER BY 1;

-- Units by plan
SELECT props['plan'] AS plan, sum(quantity) AS units FROM events LATERAL VIEW inline(items) i AS sku, quantity, price GROUP BY 1 ORDER BY 1;

-- App versions
SELECT get_json_object(body, '$.app.version') AS version, count(*) AS n FROM events GROUP BY 1 ORDER BY n DESC, 1;

-- Latency by page
SELECT props['page'] AS page, avg(CAST(get_json_object(body, '$.latency_ms') AS int)) AS latency FROM events WHERE event = 'page_view' GROUP BY 1 ORDER BY 1;

-- Errors by code
SELECT to_date(ts) AS day, get_json_object(body, '$.error.code') AS code, count(*) FROM events
WHERE get_json_object(body, '$.error.code') IS NOT NULL GROUP BY 1, 2 ORDER BY 1, 2;

-- Search terms
SELECT lower(get_json_object(body, '$.query')) AS term, count(*) AS searches, count(DISTINCT user_id) AS users
FROM events WHERE event = 'search' GROUP BY 1 ORDER BY searches DESC, 1;

-- Payments and coupons
SELECT payment, coupon, count(*), sum(revenue) FROM events LATERAL VIEW json_tuple(body, 'payment', 'coupon') j AS payment, coupon
WHERE event = 'purchase' GROUP BY 1, 2 ORDER BY 1, 2;

-- Scores of members and guests
SELECT b.logged_in, round(avg(b.score), 4) AS score, max(b.app.build) AS build
FROM (SELECT from_json(body, 'logged_in boolean, score double, app struct<build:int>') AS b FROM events WHERE ts >= TIMESTAMP'2025-03-01')
GROUP BY 1 ORDER BY 1;

-- Feature flags
SELECT flag, count(DISTINCT user_id) AS users
FROM events LATERAL VIEW explode(from_json(get_json_object(body, '$.flags'), 'array<string>')) f AS flag
WHERE event = 'click' GROUP BY flag ORDER BY flag;

-- The client's clock
SELECT hour(to_timestamp(get_json_object(body, '$.sent_at'), 'yyyy-MM-dd HH:mm:ss')) AS hour, count(*)
FROM events WHERE event = 'checkout' GROUP BY 1 ORDER BY 1;

-- A funnel
SELECT count(viewed) AS viewed, count_if(carted > viewed) AS carted, count_if(carted > viewed AND bought > carted) AS bought
FROM (SELECT user_id, min(CASE WHEN event = 'page_view' THEN ts END) AS viewed, min(CASE WHEN event = 'add_to_cart' THEN ts END) AS carted,
  min(CASE WHEN event = 'purchase' THEN ts END) AS bought FROM events GROUP BY user_id);

-- A funnel within an hour
WITH carts AS (SELECT user_id, device.os AS os, ts FROM events WHERE event = 'add_to_cart'),
orders AS (SELECT user_id, ts FROM events WHERE event = 'purchase')
SELECT os, count(DISTINCT c.user_id) AS carted, count(DISTINCT o.user_id) AS bought
FROM carts c LEFT JOIN orders o ON c.user_id = o.user_id AND o.ts BETWEEN c.ts AND c.ts + INTERVAL 1 HOUR GROUP BY os ORDER BY os;

-- Time to the first purchase
SELECT percentile(minutes, array(0.25, 0.5, 0.75)) AS quartiles, count(minutes)
FROM (SELECT timestampdiff(MINUTE, min(ts), min(ts) FILTER (WHERE event = 'purchase')) AS minutes FROM events GROUP BY user_id);

-- Sessions by gaps
WITH gaps AS (SELECT user_id, ts, CASE WHEN unix_timestamp(ts) - unix_timestamp(lag(ts) OVER (PARTITION BY user_id ORDER BY ts)) <= 1800 THEN 0 ELSE 1 END AS starts FROM events),
numbered AS (SELECT user_id, ts, sum(starts) OVER (PARTITION BY user_id ORDER BY ts) AS session FROM gaps)
SELECT count(*) AS sessions, avg(events) AS events, avg(seconds) AS seconds
FROM (SELECT count(*) AS events, unix_timestamp(max(ts)) - unix_timestamp(min(ts)) AS seconds FROM numbered GROUP BY user_id, session);

-- Sessions by session_window
SELECT to_date(session_window.start) AS day, count(*) AS sessions, max(events) AS longest
FROM (SELECT session_window, count(*) AS events FROM events WHERE ts < TIMESTAMP'2025-02-01' GROUP BY user_id, session_window(ts, '30 minutes'))
GROUP BY 1 ORDER BY 1;

-- Landing and exit pages
SELECT landing, exit, count(*) AS sessions, round(avg(seconds), 1) AS seconds
FROM (SELECT min_by(props['page'], ts) AS landing, max_by(props['page'], ts) AS exit, timestampdiff(SECOND, min(ts), max(ts)) AS seconds FROM events GROUP BY session_id)
GROUP BY 1, 2 ORDER BY 1, 2;

-- Weekly retention
WITH firsts AS (SELECT user_id, date_trunc('week', min(ts)) AS cohort FROM events GROUP BY user_id)
SELECT cohort, floor(datediff(ts, cohort) / 7) AS week, count(DISTINCT e.user_id) AS users
FROM events e JOIN firsts f ON e.user_id = f.user_id GROUP BY 1, 2 ORDER BY 1, 2;

-- Revenue by months since signing up
SELECT u.company.industry, floor(months_between(e.ts, u.signed_up)) AS months, sum(revenue) AS revenue
FROM events e JOIN users u USING (user_id) WHERE event = 'purchase' GROUP BY 1, 2 ORDER BY 1, 2;

-- Days active
SELECT size(days) AS days_active, count(*) AS users FROM (SELECT collect_set(to_date(ts)) AS days FROM events GROUP BY user_id) GROUP BY 1 ORDER BY 1;

-- Common paths
SELECT path, count(*) AS sessions
FROM (SELECT concat_ws(' > ', slice(transform(sort_array(collect_list(struct(ts, event))), s -> s.event), 1, 4)) AS path FROM events GROUP BY session_id)
GROUP BY path ORDER BY sessions DESC, path LIMIT 20;

-- What follows a search
SELECT next, count(*) AS n
FROM (SELECT event, lead(event) OVER (PARTITION BY user_id ORDER BY ts, event_id) AS next FROM events)
WHERE event = 'search' GROUP BY next ORDER BY n DESC;

-- First-touch attribution
SELECT source, count(*) AS users
FROM (SELECT parse_url(url, 'QUERY', 'utm_source') AS source, row_number() OVER (PARTITION BY user_id ORDER BY ts, event_id) AS n FROM events WHERE event = 'page_view')
WHERE n = 1 GROUP BY source ORDER BY users DESC;

-- Referring sites
SELECT parse_url(referrer, 'HOST') AS site, parse_url(url, 'HOST') AS host, count(*) FROM events GROUP BY 1, 2 ORDER BY 1, 2;

-- Sections of the site
SELECT split(url, '/')[3] AS section, count(*) AS views, round(avg(load_seconds), 4) AS seconds FROM events WHERE event = 'page_view' GROUP BY 1 ORDER BY 1;

-- Percentiles of duration
SELECT event, percentile(duration_ms, 0.5) AS p50, percentile(duration_ms, 0.95) AS p95 FROM events GROUP BY event ORDER BY event;

-- Percentiles of load time, approximately
SELECT device.browser, percentile_approx(load_seconds, array(0.5, 0.9, 0.99)) AS seconds FROM events WHERE event = 'page_view' GROUP BY 1 ORDER BY 1;

-- A histogram
SELECT width_bucket(duration_ms, 0, 25000, 20) AS bucket, floor(log10(duration_ms)) AS magnitude, count(*), round(stddev(duration_ms), 3)
FROM events GROUP BY 1, 2 ORDER BY 1, 2;

-- The busiest five minutes
SELECT window.start, count(*) AS events, count_if(event = 'error') AS errors
FROM events GROUP BY window(ts, '5 minutes') ORDER BY errors DESC, 1 LIMIT 10;

-- Spending in a moving week
SELECT count(*) AS orders, max(week) AS most, avg(week) AS usual
FROM (SELECT sum(revenue) OVER (PARTITION BY user_id ORDER BY ts RANGE BETWEEN INTERVAL 7 DAYS PRECEDING AND CURRENT ROW) AS week FROM events WHERE event = 'purchase');

-- Events by country, pivoted
SELECT * FROM (SELECT geo.country AS country, event FROM events)
PIVOT (count(*) FOR event IN ('page_view', 'search', 'add_to_cart', 'purchase')) ORDER BY country;

-- The usual page of each plan
SELECT props['plan'] AS plan, mode(event) AS event, sort_array(collect_set(device.browser)) AS browsers FROM events GROUP BY 1 ORDER BY 1;

-- A sample of users
SELECT pmod(hash(user_id), 10) AS bucket, count(*), sum(revenue) FROM events WHERE abs(xxhash64(user_id)) % 100 < 20 GROUP BY 1 ORDER BY 1;

-- Near a shop
SELECT geo.city, count(*) AS visits FROM events
WHERE 2 * 6371 * asin(sqrt(pow(sin(radians(geo.lat - 40) / 2), 2) + cos(radians(40)) * cos(radians(geo.lat)) * pow(sin(radians(geo.lon - 60) / 2), 2))) < 800
GROUP BY 1 ORDER BY 1;

-- One user's latest events
SELECT ts, event, device, props, items FROM events WHERE user_id = 4242 ORDER BY ts DESC LIMIT 20;

-- Tableau: a measure by month
SELECT `events`.`geo`.`country` AS `country`, CAST(CONCAT(TO_DATE(TRUNC(`events`.`ts`, 'MM')), ' 00:00:00') AS TIMESTAMP) AS `tmn_ts_ok`,
  SUM(`events`.`revenue`) AS `sum_revenue_ok`, COUNT(DISTINCT `events`.`session_id`) AS `ctd_session_id_ok`
FROM `events` `events` WHERE `events`.`event` IN ('checkout', 'purchase') GROUP BY 1, 2 ORDER BY 1, 2;

-- Tableau: a level of detail
SELECT YEAR(`t0`.`first_order`) AS `yr`, CAST((MONTH(`t0`.`first_order`) - 1) / 3 + 1 AS BIGINT) AS `qr`,
  (1 + PMOD(DATEDIFF(TO_DATE(`events`.`ts`), '1995-01-01'), 7)) AS `wd_ts_ok`,
  (CASE WHEN COUNT(1) = 0 THEN CAST(NULL AS DOUBLE) ELSE CAST(SUM(`events`.`duration_ms`) AS DOUBLE) / COUNT(1) END) AS `usr_calculation_ok`
FROM `events` `events` JOIN (SELECT `user_id`, MIN(`ts`) AS `first_order` FROM `events` WHERE `event` = 'purchase' GROUP BY 1) `t0`
  ON (`events`.`user_id` <=> `t0`.`user_id`) GROUP BY 1, 2, 3 ORDER BY 1, 2, 3;

-- Superset: a time series of the top groups
SELECT from_unixtime(unix_timestamp(ts), 'yyyy-MM-dd HH:00:00') AS __timestamp, device.os AS os, count(*) AS count
FROM events JOIN (SELECT device.os AS os__, count(*) AS mme_inner__ FROM events
  WHERE ts >= CAST('2025-03-01 00:00:00.000000' AS TIMESTAMP) AND ts < CAST('2025-03-15 00:00:00.000000' AS TIMESTAMP)
  GROUP BY device.os ORDER BY mme_inner__ DESC LIMIT 3) AS series_limit ON device.os = os__
WHERE ts >= CAST('2025-03-01 00:00:00.000000' AS TIMESTAMP) AND ts < CAST('2025-03-15 00:00:00.000000' AS TIMESTAMP)
GROUP BY from_unixtime(unix_timestamp(ts), 'yyyy-MM-dd HH:00:00'), device.os ORDER BY count DESC, 1, 2 LIMIT 10000;

-- Superset: a virtual dataset
SELECT date_format(date_sub(ts, CAST(7 - from_unixtime(unix_timestamp(ts), 'd') % 7 AS int)), 'yyyy-MM-dd 00:00:00') AS ts, domain AS domain, sum(revenue) AS `SUM(revenue)`
FROM (SELECT e.*, lower(split(u.email, '@')[1]) AS domain FROM events e LEFT JOIN users u ON e.user_id = u.user_id) AS virtual_table
WHERE event IN ('purchase') GROUP BY 1, 2 ORDER BY `SUM(revenue)` DESC, 1, 2 LIMIT 1000;

-- Power BI: a visual in DirectQuery
SELECT `plan`, `C1` AS `month`, sum(cast(`revenue` as DOUBLE)) AS `C2`, count(distinct(`user_id`)) + max(case when `user_id` is null then 1 else 0 end) AS `C3`
FROM (SELECT `OTBL`.`revenue`, `OTBL`.`user_id`, `ITBL`.`plan`, `OTBL`.`event`, year(`OTBL`.`ts`) * 100 + month(`OTBL`.`ts`) AS `C1`
  FROM `events` AS `OTBL` LEFT OUTER JOIN `users` AS `ITBL` ON (`OTBL`.`user_id` = `ITBL`.`user_id`)) AS `ITBL`
WHERE NOT `event` IN ('error', 'click') OR `event` IS NULL GROUP BY `plan`, `C1` ORDER BY 1, 2 LIMIT 1000001;

-- Power BI: a slicer with a search
SELECT `C1` FROM (SELECT `url`, initcap(`props`['page']) AS `C1`, timestampadd(DAY, 1, `ts`) AS `C2` FROM `events`) AS `ITBL`
WHERE locate('pricing/19', case when `url` is not null then `url` else '' end) - 1 >= 0 AND `C2` < CAST('2025-03-20' AS TIMESTAMP) GROUP BY `C1` ORDER BY `C1` LIMIT 101;
