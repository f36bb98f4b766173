package dev.kiln.it.offload;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Nested values, and strings in some syntax, as SQL. Most are awkward, and many are malformed. */
final class AwkwardValues {

    /** For each column that is named as its kind of slot, the values that are not NULL. */
    static final Map<String, List<String>> BY_COLUMN = new TreeMap<>(Map.of(
            "ints", lines("""
                    array(3,1,2)
                    array()
                    array(NULL)
                    array(1,NULL,1,0,NULL)
                    array(2147483647,-2147483648,5,-1)
                    array(0)
                    """),
            "words", lines("""
                    array('b','a','ab')
                    array()
                    array('',NULL,'a','')
                    array('é港',string(x'ff6161'),'a,b')
                    """),
            "reals", lines("""
                    array(0D,-0D,1.5D)
                    array()
                    array(double('NaN'),NULL,double('inf'),-0D,0D,double('NaN'))
                    """),
            "grid", lines("""
                    array(array(2,1),array(1),array(2,1))
                    array()
                    array(array())
                    array(array(NULL,1),NULL,array(),array(NULL))
                    """),
            "items", lines("""
                    array(named_struct('sku','b','qty',2),named_struct('sku','a','qty',2))
                    array()
                    array(named_struct('sku',NULL,'qty',0),NULL,named_struct('sku','','qty',NULL))
                    array(named_struct('sku','a','qty',1),named_struct('sku','a','qty',1))
                    """),
            "record", lines("""
                    named_struct('a',1,'b','x','c',array(1,2),'d',named_struct('e',1.5D))
                    named_struct('a',NULL,'b',NULL,'c',NULL,'d',NULL)
                    named_struct('a',0,'b','','c',array(),'d',named_struct('e',NULL))
                    named_struct('a',1,'b','x','c',array(1,NULL),'d',named_struct('e',double('NaN')))
                    """),
            "dict", lines("""
                    map('a',1,'ab',2)
                    map()
                    map('',0,'a',NULL)
                    map('ab',-5,'é港',2147483647,'b',0)
                    """),
            "json", quoted("""
                    {"a":1,"b":"x","c":[1,2],"d":{"e":1.5}}
                    { "a" : 10.0 , "b" : "é\\n\\"\\/" , "c" : [ ] , "d" : { "e" : 1e3 , "f" : [0.00001, -0, -0.0, 12345678.5] } }
                    {"a":null,"b":null,"c":null,"d":null}
                    {"a":1,"a":2,"d":{},"d":{"e":3}}
                    {"a":null,"a":2,"c":[null,"7",{"a":1}]}
                    {"a":"12","b":12,"c":{"0":1},"d":[1]}
                    {"a":99999999999999999999,"b":true,"d":{"e":"NaN"}}
                    {"a":2147483648,"b":{"x":"\\u00e9😀\\u0001\\t"},"d":{"e":0.1234567890123456789}}
                    {"\\u0061":5,"b":"\\ud83d"}
                    {"a":-7,"b":"2025-03-30T01:30:00.5+02:00","d":{"a":4,"e":-1E-400}}
                    {"b":"2024-02-29","c":[3,2.50],"d":{"e":100}}
                    {'a':1,'b':'x'}
                    {"a":1} trailing
                    {"a":1,"b":"cut
                    {"a":01}
                    {"a":NaN}
                    {"a":1,}
                    [{"a":1},{"a":2}]
                    [1,null,3]
                    []
                    {}
                    "a"
                    1.0
                    null

                    \s
                    """),
            "url", quoted("""
                    https://shop.example/a/b?q=1&ab=x%20y&q=2#top
                    http://10.0.0.1:8080
                    http://shop.example?aq=1&q=
                    http://shop.example/#a?q=1
                    http://me:pw@shop.example/é?q=港
                    http://under_score.example/
                    http://[::1]/x
                    http://shop.example/a b
                    http://shop.example/%zz
                    //shop.example/a
                    /a/b:c?q=/x
                    mailto:me@shop.example
                    shop.example

                    """),
            "stamp", quoted("""
                    2025-03-30 01:30:00
                    2025-10-26 01:30:00.123
                    2018-11-04
                    2025-04-06T01:45:00Z
                    2024-02-29T23:59:59.999999999-03:30
                    2023-02-29 00:00:00
                    2024-1-3 4:5:6
                    2024-01-03 24:00:00
                    1582-10-10 00:00:00
                    1900-01-01 00:00:00
                    2299-12-31 23:59:59
                    03/01/2024
                    3/1/24 7:05
                    03 Jan 2024
                    03 JAN 2024
                    20240103
                    n/a

                    """)));

    private AwkwardValues() {}

    private static List<String> lines(String values) {
        return values.lines().toList();
    }

    private static List<String> quoted(String texts) {
        return texts.lines()
                .map(text -> "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'")
                .toList();
    }
}
